// A plain table takes new parts by renames, while its server is stopped or has it detached. All that is slow comes
// first: verifying and copying the parts, and linking the sources. Then the swap is planned once more, against the
// table as it is with nothing moving, and the journal is written.

#include "lib/install/fingerprint.h"
#include "lib/install/table_install.h"

#include <algorithm>

namespace parts {
namespace {

std::vector<PartPlace> parts_to_keep(const Swap& swap) {
    std::vector<PartPlace> places;
    for (const PartSwap& one : swap.parts)
        for (const std::vector<FoundPart>* parts : {&one.sources, &one.in_the_way, &one.covered})
            for (const FoundPart& part : *parts)
                places.push_back(part.place);
    return places;
}

class PlainInstall {
public:
    PlainInstall(TableInstall& install, const TableSnapshot& table) : install_(install) {
        if (install.journal && install.journal->state == InstallState::undoing)
            throw Error::refused("an undo of these parts is half done", "finish it with --undo first")
                .in(install.directory.path());
        if (install.journal)
            std::ranges::copy_if(install.journal->parts, std::back_inserter(installed_),
                                 [&](const JournalPart& entry) { return !install.is_waiting(entry.name); });
        for (const NewPart* part : install.wanted_parts()) {
            const auto entry = std::ranges::find(installed_, part->name, &JournalPart::name);
            if (entry == installed_.end()) {
                waiting_.push_back(part);
                continue;
            }
            require_still_there(table, *part, entry->installed_as);
            earlier_.push_back({part->name, entry->installed_as, part->rows, entry->replaced, true});
        }
    }

    [[nodiscard]] bool has_work() const { return !swap_.parts.empty(); }

    void prepare() const {
        if (!has_work())
            return;
        if (!install_.options.dry_run)
            install_.directory.create(install_.record());
        install_.bring_in(swap_);
        for (const PartPlace& place : parts_to_keep(swap_))
            static_cast<void>(install_.directory.split(place.directory));
        if (install_.options.dry_run)
            return;
        try {
            install_.directory.keep(parts_to_keep(swap_));
        } catch (const Error&) {
            // A running server may just have merged a source, which is a refusal and no fault.
            static_cast<void>(plan_swap(list_again(install_.table), install_.record(), waiting_, options(false)));
            throw;
        }
    }

    void plan(const TableSnapshot& table, bool reads_damaged_sources) {
        swap_ = plan_swap(table, install_.record(), waiting_, options(reads_damaged_sources));
    }

    /// Nothing uses the table, and `plan` has just seen it.
    void carry_out(bool& has_changed) {
        if (!has_work())
            return;
        const InstallDirectory& directory = install_.directory;
        install_.locate(swap_);
        directory.keep(parts_to_keep(swap_));
        install_.journal = Journal{.parts = installed_};
        for (const PartSwap& one : swap_.parts) {
            JournalPart& entry = install_.journal->parts.emplace_back(JournalPart{one.part->name, one.name});
            for (const std::vector<FoundPart>* parts : {&one.sources, &one.covered})
                for (const FoundPart& part : *parts)
                    entry.replaced.push_back(directory.split(part.place.directory).second);
        }
        install_.save_journal(InstallState::installing);
        has_changed = has_begun_ = true;
        parts::carry_out(swap_, {.take_out = [&](const std::string& part) { directory.take_out(part); },
                                 .on_installed = [](const PartSwap&) {}});
    }

    void require_loaded(const std::vector<PartName>& active) const {
        for (const PartSwap& one : swap_.parts)
            if (one.part->rows != 0 &&
                std::ranges::none_of(active, [&](const PartName& name) { return name.covers(one.name); }))
                throw Error::damaged("the server has not loaded the new part " + one.name.to_string(),
                                     "see the server's log; --undo puts back what the part replaced")
                    .in(one.directory);
    }

    void finish(bool server_is_running) {
        if (!install_.journal || install_.journal->state == InstallState::installed)
            return;
        for (const JournalPart& entry : installed_)
            for (const std::string& source : entry.replaced)
                take_out_leftover(entry, source, server_is_running);
        install_.directory.remove("gone");
        if (std::ranges::none_of(install_.journal->parts,
                                 [&](const JournalPart& entry) { return install_.is_waiting(entry.name); }))
            install_.save_journal(InstallState::installed);
    }

    /// Leaves nothing behind of the parts that have not gone in.
    void abandon() {
        if (has_begun_ || install_.options.dry_run)
            return;
        // A run that was killed may have taken out parts that only old/ still has.
        if (!install_.journal)
            return install_.directory.remove_all();
        install_.journal->parts = installed_;
        install_.save_journal(InstallState::installed);
        install_.directory.remove("new");
    }

    void report(InstallResult& result) const {
        result.parts.insert(result.parts.end(), earlier_.begin(), earlier_.end());
        for (const NewPart* part : swap_.already_there)
            result.parts.push_back({part->name, part->name, part->rows, {}, true});
        std::ranges::transform(swap_.parts, std::back_inserter(result.parts), summary_of);
    }

private:
    [[nodiscard]] SwapOptions options(bool reads_damaged_sources) const {
        SwapOptions options{.blocks = install_.options.blocks, .reads_damaged_sources = reads_damaged_sources};
        for (const JournalPart& entry : installed_)
            options.installed.insert(entry.installed_as);
        return options;
    }

    void require_still_there(const TableSnapshot& table, const NewPart& part, const PartName& name) const {
        const auto holds_it = [&](const FoundPart& one) {
            return one.state == PartState::active && one.place.name.covers(name) && !content_of(one.place).is_empty;
        };
        if (part.rows != 0 && std::ranges::none_of(table.parts, holds_it))
            throw Error::refused(name.to_string() + " was installed, and its rows have since left the table",
                                 "if they are to come back, run with --clean, and then install again")
                .in(table.directory);
    }

    /// A run that was killed after a new part went in may have left its source in detached/, to be attached by mistake,
    /// or left a damaged source in the table.
    void take_out_leftover(const JournalPart& entry, const std::string& source, bool server_is_running) const {
        const InstallDirectory& directory = install_.directory;
        const std::string disk = directory.directory_with("old/" + source);
        const NewPart& part = *std::ranges::find(install_.record().parts, entry.name, &NewPart::name);
        const bool may_move =
            source.starts_with("detached/") || (part.sources.front().is_damaged && !server_is_running);
        if (const std::string path = disk + '/' + source;
            may_move && !disk.empty() && source != entry.installed_as.to_string() && is_directory(path) &&
            hash_of_tree({}, path) == hash_of_tree({}, directory.on(disk) + "/old/" + source))
            directory.take_out(path);
    }

    TableInstall& install_;
    std::vector<JournalPart> installed_; ///< By earlier runs.
    std::vector<InstalledPart> earlier_;
    std::vector<const NewPart*> waiting_;
    Swap swap_;
    bool has_begun_ = false;
};

void swap_all(std::vector<PlainInstall>& plans, std::span<TableInstall> installs, bool& has_changed) {
    TableSnapshot table = list_again(installs.front().table);
    for (PlainInstall& plan : plans)
        plan.plan(table, false);
    std::set<std::string> touched;
    for (size_t i = 0; i < plans.size(); ++i) {
        std::set<std::string> partitions;
        for (const NewPart& part : installs[i].record().parts)
            partitions.insert(part.name.partition);
        // Runs that shared an output directory seldom share a partition.
        if (std::ranges::any_of(partitions, [&](const std::string& id) { return touched.contains(id); }) ||
            (i != 0 && installs[i].record().origin != SourceOrigin::table))
            plans[i].plan(table = list_again(std::move(table)), false);
        touched.merge(partitions);
        plans[i].carry_out(has_changed);
    }
}

} // namespace

void install_plain(std::span<TableInstall> installs, TableAccess& access, InstallResult& result, bool& has_changed) {
    const TableSnapshot table = list_again(installs.front().table);
    std::vector<PlainInstall> plans;
    plans.reserve(installs.size());
    for (TableInstall& install : installs)
        plans.emplace_back(install, table);
    const bool dry_run = installs.front().options.dry_run;
    bool has_work = false;
    try {
        for (PlainInstall& plan : plans)
            plan.plan(table, true);
        has_work = std::ranges::any_of(plans, &PlainInstall::has_work);
        if (has_work && !dry_run)
            access.require_own_server();
        std::ranges::for_each(plans, &PlainInstall::prepare);
        if (has_work && !dry_run)
            access.while_unused([&] { swap_all(plans, installs, has_changed); });
    } catch (const Error& error) {
        if (error.kind == ErrorKind::refused)
            std::ranges::for_each(plans, &PlainInstall::abandon);
        throw;
    }
    const bool verifies = has_work && !dry_run && access.client() != nullptr;
    const std::vector<PartName> active = verifies ? access.parts_active_on_server() : std::vector<PartName>();
    for (PlainInstall& plan : plans) {
        if (verifies)
            plan.require_loaded(active);
        if (!dry_run)
            plan.finish(access.client() != nullptr);
        plan.report(result);
    }
}

} // namespace parts
