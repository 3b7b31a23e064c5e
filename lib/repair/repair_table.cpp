#include "lib/repair/repair_table.h"

#include "formats/storage/file_system.h"
#include "lib/check/row_comparison.h"
#include "lib/install/install.h"
#include "lib/install/journal.h"
#include "lib/install/stop_signals.h"
#include "lib/materialize/materialize.h"
#include "lib/repair/repair_plan.h"
#include "lib/rewrite/rewrite_table.h"
#include "lib/salvage/salvage.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace parts {
namespace {

std::vector<PartPlace> places_of(const std::vector<FoundPart>& parts) {
    std::vector<PartPlace> places;
    for (const FoundPart& part : parts)
        places.push_back(part.place);
    return places;
}

void restore_owner(const std::string& path) {
    struct stat owner{};
    if (stat(parent_path(path).c_str(), &owner) != 0)
        throw failed_to("find the owner", parent_path(path));
    for (const std::string& file : is_directory(path) ? list_tree(path) : std::vector{path})
        if (lchown(file.c_str(), owner.st_uid, owner.st_gid) != 0)
            throw failed_to("change the owner", file);
}

class TableRepair {
public:
    TableRepair(const TableSnapshot& table, const RepairOptions& options,
                const std::function<void(const RepairOutcome&)>& report)
        : table_(table), options_(options), report_(report), path_(live_directory(table)), opening_(options.opening) {
        if (!table.is_whole)
            throw Error::usage("repair takes a table's directory", "name a part with --only");
        if (path_.empty() || table.is_snapshot || table.is_detached)
            throw Error::refused("this is not a server's own table, and a backup or a copy of parts is never changed",
                                 "parts check prints the commands that write sound parts elsewhere")
                .in(table.directory);
        if (options.server.client.empty() && !options.dry_run && table.server_is_running())
            throw running_server();
        if (!options.dry_run)
            access_.emplace(table, options.server);
        if (access_ && access_->client() != nullptr && options.server.client.empty())
            throw running_server();
        opening_.on_open = nullptr;
        const auto is_taken = [&](const std::string& directory) { return path_exists(directory + '/' + work_name_); };
        for (int number = 1; work_name_.empty() || std::ranges::any_of(mounted_directories(table), is_taken); ++number)
            work_name_ = "repair_" + std::to_string(number);
    }

    void run() {
        finish_installs();
        const TableSnapshot table = open_table({path_}, opening_);
        std::vector<Repair> repairs;
        const CheckOptions checking{.only = options_.only,
                                    .on_checked = [&](const CheckedTable& checked, TableReport& report) {
                                        repairs = plan_repairs(checked, report, options_.detaches_healthy);
                                    }};
        const TableReport report = check_tables({table}, checking).front();
        std::set<std::string> failed;
        for (const Repair& repair : repairs) {
            // The later repairs of a subject count on its earlier ones.
            if (!is_asked_for(repair.subject) || failed.contains(repair.subject))
                continue;
            if (StopSignals::received() != 0)
                throw Error::output("a signal stopped the repair", "run the same command again");
            const RepairOutcome outcome = attempt(repair);
            if (!outcome.is_repaired)
                failed.insert(repair.subject);
            report_(outcome);
        }
        for (const std::string& directory : mounted_directories(table))
            rmdir((directory + '/' + work_name_).c_str()); // Only if nothing is kept there.
        for (const Finding& finding : report.findings)
            if (const std::string subject = finding.part.empty() ? base_name(finding.file) : finding.part;
                is_left_to_operator(finding) && is_asked_for(subject))
                report_({subject, false, finding.cause, remedy_for(finding, report)});
    }

private:
    [[nodiscard]] Error running_server() const {
        return Error::refused("a server is running on this data directory",
                              "stop it, or add --client to have the table detached for each change")
            .in(table_.data_root);
    }

    [[nodiscard]] bool is_asked_for(const std::string& subject) const {
        return options_.only.empty() || options_.only.contains(subject);
    }

    static const std::string& remedy_for(const Finding& finding, const TableReport& report) {
        const auto advice = std::ranges::find(report.findings, FindingKind::parts_to_keep, &Finding::kind);
        return finding.kind == FindingKind::intersecting_parts && advice != report.findings.end() ? advice->remedy
                                                                                                  : finding.remedy;
    }

    /// Otherwise the check would see a table halfway between two states.
    void finish_installs() {
        for (const PastInstall& past : past_installs(table_)) {
            if (!past.state || past.state == InstallState::installed)
                continue;
            const bool undoes = past.state == InstallState::undoing;
            if (access_)
                install_into(table_, *access_, find_written_parts(past.path),
                             {.action = undoes ? InstallAction::undo : InstallAction::install});
            report_({base_name(past.path), true, "finished an interrupted install"});
        }
    }

    RepairOutcome attempt(const Repair& repair) {
        const std::string name =
            repair.action == RepairAction::mend_file ? base_name(repair.file.path) : repair.part.entry;
        RepairOutcome outcome{name, true, repair.reason + "; "};
        try {
            if (repair.action == RepairAction::detach)
                outcome.text += detach(repair.part, repair.prefix);
            else if (repair.action == RepairAction::mend_file)
                outcome.text += mend_file(repair.file);
            else if (options_.dry_run)
                outcome.text += "it would be written again";
            else
                write_again(repair, outcome);
        } catch (const Error& error) {
            if (error.kind == ErrorKind::output || error.kind == ErrorKind::unreadable ||
                (access_ && access_->may_be_detached()))
                throw;
            outcome = {name, false, error.message(), error.remedy};
        }
        return outcome;
    }

    /// A path in the directory that keeps this repair's work, on the disk of `neighbour`.
    [[nodiscard]] std::string work_path(const std::string& neighbour) const {
        const std::vector<std::string> disks = mounted_directories(table_);
        const auto disk =
            std::ranges::find_if(disks, [&](const std::string& one) { return is_within(neighbour, one); });
        return disk == disks.end() ? disks.front() + '/' + work_name_ + '/' + base_name(neighbour)
                                   : *disk + '/' + work_name_ + '/' + std::string(path_below(neighbour, *disk));
    }

    void move(const std::string& from, const std::string& to) {
        if (!access_)
            return;
        access_->while_unused([&] {
            move_path(from, to);
            sync_path(parent_path(to));
            sync_path(parent_path(from));
        });
    }

    std::string detach(const FoundPart& part, const std::string& prefix) {
        const std::string to = free_detached_path(part, prefix);
        move(part.place.directory, to);
        return (options_.dry_run ? "it would go to detached/" : "moved to detached/") + base_name(to);
    }

    std::string mend_file(const FileFault& fault) {
        const std::string kept = work_path(fault.path);
        if (options_.dry_run)
            return "it would be mended";
        if (fault.kind == FileFault::Kind::should_go) {
            move(fault.path, kept);
            return "moved to " + kept;
        }
        if (fault.kind == FileFault::Kind::wrong_owner) {
            restore_owner(fault.path);
            return "given to the table's owner";
        }
        make_directories(parent_path(kept));
        replace_file(kept, read_stored_file(fault.path));
        access_->while_unused([&] { replace_file(fault.path, fault.right_content); });
        return "replaced, with the old file in " + kept;
    }

    void write_again(const Repair& repair, RepairOutcome& outcome) {
        const TableSnapshot source = open_table({path_ + '/' + repair.part.entry}, opening_);
        WriteOptions writing = options_;
        writing.output = work_path(repair.part.place.directory) + ".new";
        // Once it is installed, the table has the files and the record.
        make_directories(parent_path(writing.output));
        const ScratchDirectory output(writing.output);
        if (repair.action == RepairAction::materialize) {
            materialize_projections(source, {.repairs = true}, writing);
            outcome.text += "written again";
        } else if (repair.action == RepairAction::rewrite) {
            rewrite(source, repair, writing);
            outcome.text += "its rows are written again in order";
        } else if (!salvage(source, repair, writing, outcome)) {
            return;
        }
        install_into(table_, *access_, find_written_parts(output.path()), {});
    }

    void rewrite(const TableSnapshot& source, const Repair& repair, const WriteOptions& writing) {
        RewriteOptions rewriting{writing};
        rewriting.query_settings = {{"insert_allow_materialized_columns", "1"}};
        rewriting.replaces_source = true;
        rewrite_table(source, source, rewriting);
        try {
            install_into(table_, *access_, find_written_parts(writing.output), {.dry_run = true});
        } catch (Error& error) {
            if (error.kind == ErrorKind::refused)
                error.remedy = "move the part to detached/, write it again with parts rewrite, and say where its rows "
                               "go with parts install --install-as";
            throw;
        }
        // If all the rows move to other partitions, no new part covers these.
        for (const FoundPart& older : repair.covered)
            detach(older, "covered-by-broken");
    }

    /// Whether there is a part to install.
    bool salvage(const TableSnapshot& source, const Repair& repair, const WriteOptions& writing,
                 RepairOutcome& outcome) {
        const SalvageResult saved = salvage_part(source, options_.fill_defaults, writing);
        const uint64_t only_in_older = saved.damage.empty() || saved.path.empty()
                                           ? 0
                                           : count_rows_missing(source, places_of(repair.healthy_sources),
                                                                std::vector{PartPlace{saved.path, saved.name}});
        if (saved.path.empty() || (!saved.damage.empty() && saved.rows <= repair.healthy_rows)) {
            for (const FoundPart& older : repair.covered)
                if (std::ranges::none_of(repair.healthy_sources,
                                         [&](const FoundPart& one) { return one.place.name.covers(older.place.name); }))
                    detach(older, "covered-by-broken");
            outcome.lost_rows = saved.source_rows - std::min(saved.source_rows, repair.healthy_rows);
            outcome.text += fmt::format("{} of {} can be read, and older parts have {}, so it is {}",
                                        format_count(saved.rows), counted(saved.source_rows, "row"),
                                        format_count(repair.healthy_rows), detach(repair.part, "broken"));
            return false;
        }
        if (only_in_older != 0 && !options_.detaches_healthy)
            throw Error::refused(
                fmt::format("{} of its {} can be read, but they lack {} that the healthy parts under it have",
                            format_count(saved.rows), counted(saved.source_rows, "row"), format_count(only_in_older)),
                "add --detach-healthy to keep the salvaged rows; parts cat then still reads the older "
                "parts, in the table's parts_install/");
        outcome.lost_rows = saved.damaged_rows(false);
        outcome.text += fmt::format("saved {} of {}", format_count(saved.rows), counted(saved.source_rows, "row"));
        for (const DamagedRows& range : saved.damage)
            outcome.text += fmt::format("; {} rows {} to {}", range.filled ? "filled in" : "lost",
                                        format_count(range.first_row), format_count(range.first_row + range.rows - 1));
        return true;
    }

    const TableSnapshot& table_;
    const RepairOptions& options_;
    const std::function<void(const RepairOutcome&)>& report_;
    std::string path_;
    OpenOptions opening_;
    std::optional<TableAccess> access_; ///< None in a dry run.
    std::string work_name_;
};

} // namespace

bool is_left_to_operator(const Finding& finding) {
    return finding.severity() == Severity::damage && !finding.is_repaired &&
           (finding.part.empty() || !breaks_part(finding.kind));
}

void repair_table(const TableSnapshot& table, const RepairOptions& options,
                  const std::function<void(const RepairOutcome&)>& report) {
    TableRepair(table, options, report).run();
}

} // namespace parts
