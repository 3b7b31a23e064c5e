#include "lib/check/checked_table.h"

namespace parts {
namespace {

void verify_format_version(const FoundTable& found) {
    const std::string path = found.directory + "/format_version.txt";
    if (!path_exists(path))
        return;
    if (const std::string text = read_stored_file(path); !text.starts_with('0') && !text.starts_with('1'))
        throw Error::damaged("the file does not hold a format version",
                             "write 1 into it, or 0 if the parts' names start with two dates")
            .in(path);
}

/// Any other definition that does not bind may be one that only a server understands.
void verify_definition_is_not_blank(const CheckedTable& table) {
    const std::string& path = table.found.definition_file.path;
    if (!table.found.definition && !path.empty() &&
        table.found.definition_file.read().find_first_not_of(std::string_view("\0\n ", 3)) == std::string::npos)
        throw Error::damaged("the table's definition is blank",
                             "restore it from a replica or a backup, or start from parts inspect --draft-schema")
            .in(path);
}

} // namespace

void check_table_files(const CheckedTable& table, std::vector<Finding>& findings) {
    FindingLog log(table.found.directory);
    log.attempt(FindingKind::broken_table_file, [&] { verify_format_version(table.found); });
    log.attempt(FindingKind::broken_table_file, [&] { verify_definition_is_not_blank(table); });
    for (const Mutation& mutation : table.found.mutations)
        log.attempt(FindingKind::broken_table_file, [&] { (void)mutation.read_commands(); });
    for (Finding& finding : log.take())
        findings.push_back(std::move(finding));
}

} // namespace parts
