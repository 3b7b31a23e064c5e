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
                              .required_backup = root.value("required_backup", "")};
        for (const auto& disk : member_or_null(root, "disks").items())
            index.disks[disk.key()] = disk.value().get<std::string>();
        for (const json& table : member_or_null(root, "tables"))
            index.tables.emplace_back(table.at("database").get<std::string>(), table.at("table").get<std::string>());
        return index;
    });
}

ToolTableIndex ToolTableIndex::parse(std::string_view text) {
    return read_tool_json(text, [](const json& root) {
        ToolTableIndex index{.query = root.at("query").get<std::string>(),
                             .has_mutations = !member_or_null(root, "mutations").empty()};
        if (root.value("metadata_only", false))
            return index;
        for (const auto& listed : member_or_null(root, "parts").items()) {
            Disk& disk = index.disks[directory_name(listed.key())];
            disk.has_archives = !member_or_null(member_or_null(root, "files"), listed.key().c_str()).empty();
            for (const json& part : listed.value())
                disk.parts[directory_name(part.at("name").get<std::string>())] = part.value("required", false);
        }
        return index;
    });
}

} // namespace parts
