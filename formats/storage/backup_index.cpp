#include "formats/storage/backup_index.h"

#include "formats/base/quoting.h"
#include "formats/base/text_scanner.h"
#include "formats/storage/file.h"

#include <expat.h>

#include <memory>

namespace parts {
namespace {

/// The fields of each `file` element, as text: the parser's callbacks must not throw.
struct BackupElements {
    struct Entry {
        std::string name, size, data_file, use_base, base_size;
    };
    std::vector<Entry> entries;
    Entry current;
    std::string text;

    static void start(void* self, const char* tag, const char** /*attributes*/) {
        auto& elements = *static_cast<BackupElements*>(self);
        elements.text.clear();
        if (std::string_view(tag) == "file")
            elements.current = {};
    }
    static void characters(void* self, const char* text, int length) {
        static_cast<BackupElements*>(self)->text.append(text, length);
    }
    static void end(void* self, const char* name) {
        auto& [entries, current, text] = *static_cast<BackupElements*>(self);
        const std::string_view tag = name;
        if (tag == "file")
            entries.push_back(current);
        else if (tag == "name")
            current.name = text;
        else if (tag == "size")
            current.size = text;
        else if (tag == "data_file")
            current.data_file = text;
        else if (tag == "use_base")
            current.use_base = text;
        else if (tag == "base_size")
            current.base_size = text;
    }
};

std::string path_inside_backup(std::string path) {
    for (size_t start = 0; start <= path.size();) {
        const size_t end = std::min(path.find('/', start), path.size());
        if (!is_plain_file_name(std::string_view(path).substr(start, end - start)))
            throw Error::damaged("the path " + quote(path) + " leads outside the backup", "use another backup");
        start = end + 1;
    }
    return path;
}

class BackupFiles final : public FileSystem {
public:
    explicit BackupFiles(BackupIndex index) : index_(std::move(index)) {}

    StorageTraits traits() const override { return {.is_backup = true, .has_local_directories = false}; }
    EntryKind kind_of(const std::string& path) const override {
        return index_.files.kind_of(path_below(path, index_.root));
    }
    std::vector<DirectoryEntry> list(const std::string& path) const override {
        return index_.files.list(path_below(path, index_.root));
    }
    std::optional<uint64_t> file_size(const std::string& path) const override {
        return locate(path) == "/dev/null" ? 0 : Storage().file_size(locate(path));
    }
    std::shared_ptr<const ReadableFile> open(const std::string& path) const override {
        return Storage().open(locate(path));
    }

private:
    std::string locate(const std::string& path) const {
        const BackupIndex::File* file = index_.files.find_file(path_below(path, index_.root));
        if (file != nullptr && file->size == 0)
            return "/dev/null";
        return file == nullptr || file->data_file.empty() ? path : index_.root + '/' + file->data_file;
    }

    BackupIndex index_;
};

} // namespace

Storage open_backup(const std::string& root) try {
    BackupIndex index = BackupIndex::parse(read_stored_file(root + "/.backup"));
    index.root = root;
    return Storage(std::make_shared<const BackupFiles>(std::move(index)));
} catch (const Error& error) {
    throw error.in(root + "/.backup");
}

BackupIndex BackupIndex::parse(std::string_view xml) {
    BackupElements elements;
    const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser(XML_ParserCreate(nullptr), XML_ParserFree);
    XML_SetUserData(parser.get(), &elements);
    XML_SetElementHandler(parser.get(), BackupElements::start, BackupElements::end);
    XML_SetCharacterDataHandler(parser.get(), BackupElements::characters);
    if (XML_Parse(parser.get(), xml.data(), static_cast<int>(xml.size()), 1) != XML_STATUS_OK)
        throw Error::damaged(std::string("the XML does not parse: ") + XML_ErrorString(XML_GetErrorCode(parser.get())),
                             "use another backup");
    BackupIndex index;
    for (BackupElements::Entry& entry : elements.entries) {
        if (entry.use_base == "true" || parse_decimal<uint64_t>(entry.base_size).value_or(0) != 0)
            throw Error::refused("this is an incremental backup, which leaves files to its base",
                                 "RESTORE it on a server, or use a full backup");
        const auto size = parse_decimal<uint64_t>(entry.size);
        if (!size)
            throw Error::damaged("the entry " + quote(entry.name) + " has no size", "use another backup");
        index.files[path_inside_backup(std::move(entry.name))] = {
            .size = *size, .data_file = entry.data_file.empty() ? "" : path_inside_backup(std::move(entry.data_file))};
    }
    return index;
}

} // namespace parts
