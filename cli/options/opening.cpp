#include "cli/options/opening.h"

#include "cli/views/terminal.h"
#include "lib/table/completeness.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <filesystem>
#include <set>

namespace parts::cli {
namespace {

std::map<std::string, std::string> disk_places(const Invocation& invocation) {
    std::map<std::string, std::string> places;
    for (const std::string& text : invocation.values("--disk")) {
        const size_t equals = text.find('=');
        if (equals == 0 || equals == std::string::npos || equals + 1 == text.size())
            throw Error::usage("--disk takes NAME=PATH", "give the disk's name in the server's configuration");
        const std::string path = text.substr(equals + 1);
        if (path.find("://") != std::string::npos)
            throw Error::usage("--disk takes a directory, not a URL", "mount or sync the bucket; see parts-storage(7)");
        if (!Storage().is_directory(path))
            throw Error::unreadable("the directory of the disk " + text.substr(0, equals) + " is missing").in(path);
        places[text.substr(0, equals)] = path;
    }
    return places;
}

/// Says each thing once, however many tables it holds for.
class OpeningNotices {
public:
    explicit OpeningNotices(const Invocation& invocation) : invocation_(invocation) {}

    void operator()(const TableSnapshot& table) {
        invocation_.opened_tables.emplace(table.directory, table.name);
        for (const DataPath& data_path : table.data_paths)
            invocation_.opened_tables.emplace(data_path.directory, table.name);
        std::vector<std::string> news;
        for (const std::string& phrase : table.configured)
            if (said_.insert(table.config_file + '\0' + phrase).second)
                news.push_back(phrase);
        if (!news.empty())
            print_notice(printable("from " + table.config_file + ": " + join(news, "; ")));
        if (const std::optional<Error>& fault = table.config_fault; fault && said_.insert(fault->file).second)
            print_notice(printable(fault->message()));
        if (invocation_.has("--output") && table.is_encrypted())
            print_notice(printable(table.name + " is encrypted, but what --output gets is in the clear"));
    }

private:
    const Invocation& invocation_;
    std::set<std::string> said_;
};

} // namespace

std::vector<Option> opening_options() {
    return {
        {"--schema", "FILE", "The table's CREATE statement, where the path is not in a data root or a backup"},
        {"--trust-schema", "", "Take --schema for right, although the server's metadata or the parts speak against it"},
        {"--config", "FILE", "The server's configuration (default: the one in the data root)"},
        {.name = "--disk",
         .value = "NAME=PATH",
         .help = "Where a disk, or its mounted or synced bucket, is on this machine",
         .repeatable = true},
        {.name = "--base-backup",
         .value = "FILE",
         .help = "Where the base of an incremental backup has moved to",
         .repeatable = true},
        {"--timezone", "ZONE", "The server's time zone (default: the configuration's, else this machine's)"}};
}

OpenOptions open_options(const Invocation& invocation) {
    return {.schema_file = invocation.value("--schema"),
            .trusts_schema = invocation.has("--trust-schema"),
            .bind = invocation.bind_options(),
            .config_file = invocation.value("--config"),
            .disks = disk_places(invocation),
            .base_backups = invocation.values("--base-backup"),
            .partitions = invocation.values("--partition"),
            .allows_partial = invocation.has("--allow-partial"),
            .on_open = OpeningNotices(invocation)};
}

std::vector<std::string> opening_arguments(const Invocation& invocation) {
    std::vector<std::string> words;
    for (const Option& option : opening_options()) {
        if (option.value.empty() && invocation.has(option.name))
            words.push_back(option.name);
        for (std::string value : invocation.values(option.name)) {
            const size_t path = option.value == "FILE"            ? 0
                                : option.value.ends_with("=PATH") ? value.find('=') + 1
                                                                  : value.size();
            if (path < value.size())
                value = value.substr(0, path) + std::filesystem::absolute(value.substr(path)).string();
            words.insert(words.end(), {option.name, value});
        }
    }
    return words;
}

std::vector<std::string> options_to_pass_on(const Invocation& invocation) {
    std::vector<std::string> words = opening_arguments(invocation);
    for (const char* option : {"--setting", "--memory-limit", "--threads"})
        for (const std::string& value : invocation.values(option))
            words.insert(words.end(), {option, value});
    return words;
}

std::string table_of(const Error& error, const Invocation& invocation) {
    std::set<std::string> names;
    for (const auto& [directory, name] : invocation.opened_tables) {
        if (error.file == directory || error.file.starts_with(directory + '/'))
            return name;
        names.insert(name);
    }
    const bool is_about_input = error.kind != ErrorKind::usage && error.kind != ErrorKind::output;
    return is_about_input && names.size() == 1 ? *names.begin() : "";
}

Option partial_option() {
    return {"--allow-partial", "", "Answer from what can be seen, although parts or changes may be missing"};
}

void report_unknowns(const TableSnapshot& table) {
    if (const std::optional<Error> why = unless_partial_is_allowed(table, why_rows_may_be_wrong(table)))
        throw Error(*why);
    print_unknowns(table);
}

void print_unknowns(const TableSnapshot& table) {
    std::set<std::string> said;
    for (const auto& [fact, why] : table.unknowns)
        if ((fact == Fact::pending_changes || (fact == Fact::all_parts && table.is_whole)) &&
            said.insert(why.message()).second)
            print_notice(printable(why.message()));
}

} // namespace parts::cli
