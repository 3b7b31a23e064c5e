#include "formats/storage/backup/tool_index.h"

#include "formats/base/error.h"
#include "formats/base/quoting.h"
#include "formats/storage/file.h"

#include <nlohmann/json.hpp>

namespace parts {
namespace {

using nlohmann::json;

/// The tool writes null for an empty list or map, or leaves it out.
const json& member_or_null(const json& object, const char* name) {
    static const json null;
    const auto found = object.find(name);
    return found == object.end() ? null : *found;
}

std::string directory_name(std::string name) {
    if (!is_plain_file_name(name))
        throw Error::damaged("the name " + quote(name) + " leads outside the backup", "use another backup");
    return name;
}

template <class Read>
auto read_tool_json(std::string_view text, Read read) try {
    return read(json::parse(text));
} catch (const json::exception&) {
    // Its message would quote the text, and a definition may hold credentials.
    throw Error::damaged("the file is not the JSON that clickhouse-backup writes", "use another backup");
}

} // namespace

ToolBackupIndex ToolBackupIndex::parse(std::string_view text) {
    return read_tool_json(text, [](const json& root) {
        ToolBackupIndex index{.name = root.value("backup_name", ""),
                              .required_backup = root.value("required_backup", ""),
                              .is_uploaded = !root.value("data_format", "").empty(),
                              .is_embedded = root.value("tags", "").find("embedded") != std::string::npos};
        for (const auto& disk : member_or_null(root, "disks").items())
            index.disks[disk.key()] = disk.value().get<std::string>();
        for (const json& table : member_or_null(root, "tables"))
            index.tables.emplace_back(table.at("database").get<std::string>(), table.at("table").get<std::string>());
        return index;
    });
}

ToolTableIndex ToolTableIndex::parse(std::string_view text) {
    return read_tool_json(text, [](const json& root) {
        ToolTableIndex index{.query = root.at("query").get<std::string>()};
        if (root.value("metadata_only", false))
            return index;
        for (const json& mutation : member_or_null(root, "mutations"))
            index.mutations.push_back(mutation.value("command", ""));
        for (const json& of_disk : member_or_null(root, "broken_parts"))
            for (const json& part : of_disk)
                index.broken_parts.push_back(part.at("name").get<std::string>());
        for (const json& disk : member_or_null(root, "rebalanced_files"))
            index.rebalanced_disks.insert(directory_name(disk.get<std::string>()));
        for (const auto& listed : member_or_null(root, "parts").items()) {
            Disk& disk = index.disks[directory_name(listed.key())];
            for (const json& archive : member_or_null(member_or_null(root, "files"), listed.key().c_str()))
                disk.archives.push_back(directory_name(archive.get<std::string>()));
            for (const json& part : listed.value()) {
                disk.parts[directory_name(part.at("name").get<std::string>())] = part.value("required", false);
                if (const std::string other = part.value("rebalanced_disk", ""); !other.empty())
                    index.rebalanced_disks.insert(directory_name(other));
            }
        }
        return index;
    });
}

} // namespace parts
