#include "formats/base/quoting.h"
#include "lib/check/checked_table.h"
#include "lib/wording/wording.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>

namespace parts {
namespace {

/// As MergeTreeMutationEntry reads the file. A backup's has other lines before the commands.
bool has_layout_of_mutation(const StoredFile& file) {
    const std::string text = file.read();
    if (!text.ends_with('\n') || text.find("\ncommands: ") == std::string::npos ||
        text.find('\0') != std::string::npos || text.find("\n\n") != std::string::npos)
        return false;
    constexpr std::string_view start = "format version: 1\ncreate time: ";
    constexpr size_t time_bytes = std::string_view("2000-01-01 00:00:00").size();
    return !base_name(file.path).starts_with("mutation_") ||
           (text.starts_with(start) && text.find('\n', start.size()) == start.size() + time_bytes);
}

/// Whether the owner of `table` may read a file, or enter a directory. Its other groups are not known.
bool is_open_to(const struct stat& table, const struct stat& file) {
    const mode_t needed = S_ISDIR(file.st_mode) ? S_IROTH | S_IXOTH : S_IROTH;
    return file.st_uid == table.st_uid || ((file.st_mode >> (file.st_gid == table.st_gid ? 3 : 0)) & needed) == needed;
}

/// The first path, at most `depth` levels below this one, that is shut to the table's owner.
std::optional<std::string> find_shut_file(const struct stat& table, const std::string& path, int depth) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0)
        return std::nullopt;
    if (!is_open_to(table, status))
        return path;
    if (S_ISDIR(status.st_mode) && depth > 0)
        for (const DirectoryEntry& entry : list_directory(path))
            if (auto shut = find_shut_file(table, path + '/' + entry.name, depth - 1))
                return shut;
    return std::nullopt;
}

class TableFileCheck {
public:
    TableFileCheck(const CheckedTable& table, std::vector<Finding>& findings)
        : table_(table), found_(table.found), findings_(findings) {}

    void run() {
        for (const DataPath& data_path : found_.data_paths) {
            attempt([&] { verify_format_version(data_path); });
            attempt([&] { verify_entries(data_path); });
        }
        for (const Mutation& mutation : found_.mutations)
            attempt([&] { verify_mutation(mutation); });
        attempt([&] { verify_granularities(); });
    }

private:
    template <class Action>
    void attempt(Action action) {
        FindingLog log(found_.directory);
        log.attempt(FindingKind::broken_table_file, action);
        std::ranges::move(log.take(), std::back_inserter(findings_));
    }

    Finding& report(FindingKind kind, const std::string& path, std::string cause, std::string remedy) {
        const bool is_inside = path.starts_with(found_.directory + '/');
        return findings_.emplace_back(Finding{.kind = kind,
                                              .file = is_inside ? path.substr(found_.directory.size() + 1) : path,
                                              .cause = std::move(cause),
                                              .remedy = std::move(remedy)});
    }

    /// The file should go, or have `content`.
    static void blame_file(Finding& finding, const StoredFile& file, const std::optional<std::string>& content = {}) {
        if (file.storage.is_local())
            finding.file_fault = {content ? FileFault::Kind::wrong_content : FileFault::Kind::should_go, file.path,
                                  content.value_or("")};
    }

    void verify_format_version(const DataPath& data_path) {
        const StoredFile file{data_path.directory + "/format_version.txt", data_path.storage};
        if (!file.storage.exists(file.path))
            return;
        const bool has_dates =
            std::ranges::any_of(found_.parts, [](const FoundPart& part) { return part.place.name.is_date_named(); });
        const bool is_old = found_.definition ? found_.definition->old_syntax : has_dates;
        const std::string text = file.read();
        if (text == "1" || (text == "0" && (is_old || has_dates || !found_.definition)))
            return;
        const std::string version = has_dates || (is_old && found_.parts.empty()) ? "0" : "1";
        blame_file(report(FindingKind::broken_table_file, file.path,
                          "the file does not hold the table's format version, so the table does not load",
                          "write " + version + " into it, with no line break"),
                   file, version);
    }

    void verify_entries(const DataPath& data_path) {
        struct stat owner{};
        const bool has_owner = table_.is_live() && !found_.data_root.empty() && data_path.storage.is_local() &&
                               stat(data_path.directory.c_str(), &owner) == 0 && owner.st_uid != 0;
        for (const DirectoryEntry& entry : data_path.storage.list(data_path.directory)) {
            const std::string path = data_path.directory + '/' + entry.name;
            if (!entry.is_directory && PartName::parse(entry.name) && data_path.storage.exists(path))
                blame_file(report(FindingKind::broken_table_file, path,
                                  "a file has the name of a part, so the table does not load", "move it away"),
                           {path, data_path.storage});
            else if (is_stray_mutation(entry.name, path))
                blame_file(report(FindingKind::broken_table_file, path,
                                  "a server takes this for a mutation's file, so the table does not load",
                                  "move it away"),
                           {path, data_path.storage});
            else if (has_owner)
                verify_owner(owner, path, entry.name == "detached" ? 0 : 2);
        }
    }

    [[nodiscard]] bool is_stray_mutation(const std::string& name, const std::string& path) const {
        return name.starts_with("mutation_") && !(found_.definition && found_.definition->engine.replicated) &&
               std::ranges::none_of(found_.mutations, [&](const Mutation& one) { return one.file.path == path; });
    }

    void verify_owner(const struct stat& owner, const std::string& path, int depth) try {
        const std::optional<std::string> shut = find_shut_file(owner, path, depth);
        if (!shut)
            return;
        Finding& finding =
            report(FindingKind::wrong_owner, *shut, "it belongs to another user, and the table's owner may not read it",
                   "give it to the user that runs the server");
        finding.file_fault = {FileFault::Kind::wrong_owner, path};
    } catch (const Error& error) {
        if (error.kind != ErrorKind::damaged) // Otherwise a running server has just removed it.
            throw;
    }

    void verify_mutation(const Mutation& mutation) {
        if (has_layout_of_mutation(mutation.file))
            return verify_commands(mutation);
        bool is_pending = false;
        bool may_rename = false;
        for (const size_t i : table_.in_state(PartState::active)) {
            if (found_.parts[i].place.name.data_version() >= mutation.number)
                continue;
            is_pending = true;
            may_rename |= !table_.definition || table_.verdicts[i].value().has_undeclared_columns;
        }
        Finding& finding =
            report(FindingKind::broken_table_file, mutation.file.path,
                   "the mutation's file is damaged or cut short, so the table does not load",
                   may_rename   ? "restore the file; it may rename a column, whose values would be lost without it"
                   : is_pending ? "restore the file, or move it away and run the statement again"
                                : "every part has been through it, so move the file away");
        if (!may_rename)
            blame_file(finding, mutation.file);
    }

    /// A server parses the commands of finished mutations too. Those that do not parse here may be a newer server's.
    void verify_commands(const Mutation& mutation) {
        if (const std::optional<Error> fault = syntax_error_in(mutation))
            findings_.push_back({.kind = FindingKind::not_checked,
                                 .cause = base_name(mutation.file.path) +
                                          ": its commands are not understood here, so a " +
                                          "server may not load the table either: " + fault->cause,
                                 .remedy = "if the file is damaged, correct it; once every part has been through the "
                                           "mutation, it can also be moved away",
                                 .is_undecided = true});
    }

    void verify_granularities() {
        if (!table_.definition || table_.definition->settings.enable_mixed_granularity_parts)
            return;
        std::array<std::vector<size_t>, 2> by_kind;
        for (const size_t i : table_.in_state(PartState::active))
            if (const std::optional<bool> is_adaptive = table_.verdicts[i].value().marks_have_rows)
                by_kind[*is_adaptive ? 1 : 0].push_back(i);
        if (by_kind[0].empty() || by_kind[1].empty())
            return;
        Finding& finding =
            report(FindingKind::mixed_granularity, {},
                   "the table does not load, since enable_mixed_granularity_parts is off and only some parts have "
                   "marks without row counts: " +
                       join_first(table_.entries_of(by_kind[0])),
                   "set enable_mixed_granularity_parts = 1 in the table's file in metadata/");
        finding.parts = table_.entries_of(by_kind[0]);
        if (!found_.has_given_definition)
            if (const std::string mended = with_mixed_granularity(found_.definition_file.read()); !mended.empty())
                blame_file(finding, found_.definition_file, mended);
    }

    /// A server writes a table's settings on one line, and always some. Empty if there is no such line.
    static std::string with_mixed_granularity(std::string definition) {
        constexpr std::string_view label = "\nSETTINGS ";
        constexpr std::string_view setting = "enable_mixed_granularity_parts = ";
        const size_t line = definition.rfind(label);
        if (line == std::string::npos)
            return {};
        const size_t stated = definition.find(setting, line);
        if (stated == std::string::npos)
            return definition.insert(line + label.size(), std::string(setting) + "1, ");
        const size_t value = stated + setting.size();
        return definition.replace(value, definition.find_first_of(",\n", value) - value, "1");
    }

    const CheckedTable& table_;
    const TableSnapshot& found_;
    std::vector<Finding>& findings_;
};

} // namespace

void check_table_files(const CheckedTable& table, std::vector<Finding>& findings) {
    TableFileCheck(table, findings).run();
}

} // namespace parts
