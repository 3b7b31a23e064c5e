#include "formats/storage/backup/backup_index.h"

#include "formats/base/quoting.h"
#include "formats/base/text_scanner.h"
#include "formats/storage/xml.h"

namespace parts {
namespace {

Error unusable_index(std::string cause) {
    return Error::damaged(std::move(cause), "use another backup");
}

const std::string& path_inside_backup(const std::string& path) {
    if (!is_plain_relative_path(path))
        throw unusable_index("the path " + quote(path) + " leads outside the backup");
    return path;
}

Error missing_field(const XmlElement& entry, std::string_view field) {
    return unusable_index("the entry " + quote(entry["name"].text) + " has no valid " + std::string(field));
}

uint64_t size_field(const XmlElement& entry, std::string_view field) {
    const auto size = parse_decimal<uint64_t>(entry[field].text);
    if (!size)
        throw missing_field(entry, field);
    return *size;
}

Hash128 checksum_field(const XmlElement& entry, std::string_view field) {
    const std::string& text = entry[field].text;
    Hash128 hash;
    const auto read_word = [&](size_t at, uint64_t& word) {
        return std::from_chars(&text[at], &text[at + 16], word, 16).ptr == &text[at + 16];
    };
    if (text.size() != 32 || !read_word(0, hash.high) || !read_word(16, hash.low))
        throw missing_field(entry, field);
    return hash;
}

BackupIndex::File parse_backup_entry(const XmlElement& entry) try {
    BackupIndex::File file{.size = size_field(entry, "size")};
    if (file.size == 0)
        return file;
    if (entry.find("object_key") != nullptr)
        throw Error::refused("this is a snapshot that leaves its files in the server's object storage",
                             "open the server's data directory");
    file.checksum = checksum_field(entry, "checksum");
    if (entry.find("base_size") != nullptr)
        file.base_size = size_field(entry, "base_size");
    else if (entry["use_base"].text == "true")
        file.base_size = file.size;
    if (file.base_size > file.size)
        throw missing_field(entry, "base_size");
    if (file.base_size != 0)
        file.base_checksum = file.base_size == file.size ? file.checksum : checksum_field(entry, "base_checksum");
    if (file.base_size < file.size)
        file.data_file = path_inside_backup(entry[entry.find("data_file") != nullptr ? "data_file" : "name"].text);
    file.is_encrypted = entry["encrypted_by_disk"].text == "true";
    return file;
} catch (const Error& error) {
    return {.fault = std::make_shared<const Error>(error)};
}

/// `place` is File('path'), Disk('disk', 'path'), S3('url', 'key', 'secret'), S3(collection, 'path') or
/// AzureBlobStorage('connection', 'container', 'path', ...).
std::string path_of_backup_place(std::string_view place) try {
    std::vector<std::string> strings;
    for (size_t at = place.find('\''); at != std::string_view::npos; at = place.find('\'', at))
        strings.push_back(unquote(place, at));
    const std::string_view kind = place.substr(0, place.find('('));
    const std::map<std::string_view, size_t> positions{{"File", 0}, {"S3", 0}, {"Disk", 1}, {"AzureBlobStorage", 2}};
    const auto position = positions.find(kind);
    if (position == positions.end() || position->second >= strings.size())
        return {};
    std::string path = strings[position->second];
    if (const size_t scheme = path.find("://"); scheme != std::string::npos)
        path = path.erase(0, std::min(path.find('/', scheme + 3), path.size() - 1) + 1).substr(0, path.find('?'));
    return path;
} catch (const Error& error) {
    throw unusable_index("the place of the base backup does not parse: " + error.cause);
}

} // namespace

BackupIndex BackupIndex::parse(std::string_view xml) {
    BackupIndex index;
    const XmlElement root = parse_xml(xml, [&](const XmlElement& element) {
        if (element.name != "file")
            return false;
        try {
            index.files[path_inside_backup(element["name"].text)] = parse_backup_entry(element);
        } catch (const Error& error) {
            index.nameless_entries.push_back(error);
        }
        return true;
    });
    const auto version = parse_decimal<uint64_t>(root["version"].text);
    if (!version || root.find("contents") == nullptr)
        throw unusable_index("the file is not a backup's list of files");
    if (*version > 2)
        throw Error::refused("the backup has the unknown version " + std::to_string(*version));
    index.uuid = root["uuid"].text;
    index.base_uuid = root["base_backup_uuid"].text;
    index.base_path = path_of_backup_place(root["base_backup"].text);
    return index;
}

} // namespace parts
