#include "lib/install/swap.h"

#include "formats/base/text_scanner.h"
#include "formats/base/workers.h"
#include "lib/install/file_tree.h"
#include "lib/install/fingerprint.h"
#include "lib/install/live_table.h"
#include "lib/table/changes/pending.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace parts {
namespace {

constexpr const char* write_again = "write the parts again, into an empty directory";
constexpr size_t default_finished_mutations_to_keep = 100;

using FileTime = std::filesystem::file_time_type;

FileTime modified_at(const std::string& path) {
    std::error_code unknown;
    return std::filesystem::last_write_time(path, unknown);
}

/// Damage gives some files a later time, so the earliest counts.
FileTime part_written_at(const FoundPart& part) {
    FileTime earliest = FileTime::max();
    for (const DirectoryEntry& entry : part.place.storage.list(part.place.directory))
        earliest = std::min(earliest, modified_at(part.place.directory + '/' + entry.name));
    return earliest;
}

class SwapPlanner {
public:
    SwapPlanner(const TableSnapshot& table, const InstallRecord& record, const SwapOptions& options)
        : table_(table), definition_(table.require_definition()), record_(record), options_(options), changes_(table) {
        std::set<std::string> partitions;
        for (const NewPart& part : record.parts) {
            partitions.insert(part.name.partition);
            for (const SourcePart& source : part.sources) {
                partitions.insert(source.name.partition);
                if (source.name.partition != part.name.partition)
                    misplaced_.insert(source.name);
            }
        }
        for (const FoundPart& part : table.parts) {
            const PartName& name = part.place.name;
            if (part.has_name && part.state != PartState::temporary && partitions.contains(name.partition))
                parts_[part.state].push_back(&part);
            if (part.state == PartState::active || part.state == PartState::covered)
                last_block_ = std::max({last_block_, name.max_block, name.mutation});
        }
        for (const Mutation& mutation : table.mutations)
            last_block_ = std::max(last_block_, mutation.number);
        const Parts& active = parts_[PartState::active];
        std::vector<PartContent> contents(active.size());
        parallel_for(active.size(), [&](size_t i) { contents[i] = content_of(active[i]->place); });
        for (size_t i = 0; i < active.size(); ++i)
            contents_.emplace(active[i], std::move(contents[i]));
    }

    void add(const NewPart& part, Swap& swap) {
        const Parts active = find_sources(part, PartState::active);
        const bool has_all = !active.empty() && active.size() == part.sources.size();
        if (!has_all && is_already_there(part))
            return swap.already_there.push_back(&part);
        if (!has_all && !active.empty())
            throw sources_are_gone(part, active);
        PartSwap planned{.part = &part, .name = part.name};
        for (const FoundPart* source : has_all ? active : find_sources(part, PartState::detached))
            planned.sources.push_back(*source);
        planned.is_addition = !has_all || is_misplaced(part);
        planned.is_addition ? plan_addition(planned) : plan_replacement(planned);
        const auto next = planned_.lower_bound(planned.name);
        if ((next != planned_.end() && next->shares_blocks(planned.name)) ||
            (next != planned_.begin() && std::prev(next)->shares_blocks(planned.name)))
            throw refusal("two new parts would share the blocks of " + planned.name.to_string(),
                          "merge them into one first");
        planned_.insert(planned.name);
        swap.parts.push_back(std::move(planned));
    }

private:
    using Parts = std::vector<const FoundPart*>;

    [[nodiscard]] Error refusal(const std::string& cause, const std::string& remedy) const {
        return Error::refused(cause, remedy).in(table_.directory);
    }

    /// The parts in a state that share a block with `name`, or with `whole_partition` all in its partition.
    Parts parts_at(PartState state, const PartName& name, bool whole_partition = false) {
        const auto partition = [](const FoundPart* part) -> const std::string& { return part->place.name.partition; };
        auto [first, last] = std::ranges::equal_range(parts_[state], name.partition, {}, partition);
        // No active part lies within another, so their ends are in order too.
        if (!whole_partition && state == PartState::active)
            first = std::partition_point(
                first, last, [&](const FoundPart* part) { return part->place.name.max_block < name.min_block; });
        Parts found;
        for (; first != last && (whole_partition || (*first)->place.name.min_block <= name.max_block); ++first)
            if (whole_partition || (*first)->place.name.shares_blocks(name))
                found.push_back(*first);
        return found;
    }

    /// Those that have the name and the content that were read.
    Parts find_sources(const NewPart& part, PartState state) {
        const auto name_of = [](const FoundPart* one) -> const PartName& { return one->place.name; };
        Parts found;
        for (const SourcePart& source : part.sources) {
            const auto has_content = [&](const FoundPart* one) {
                const bool is_active = state == PartState::active;
                if (source.is_damaged)
                    return (is_active && !options_.reads_damaged_sources && !contents_.at(one).is_empty) ||
                           hash_of_tree(one->place.storage, one->place.directory) == source.hash;
                return (is_active ? contents_.at(one) : content_of(one->place)).hash == source.hash;
            };
            const auto named = std::ranges::equal_range(parts_[state], source.name, {}, name_of);
            if (const auto same = std::ranges::find_if(named, has_content); same != named.end())
                found.push_back(*same);
        }
        return found;
    }

    bool is_already_there(const NewPart& part) {
        const bool has_other_numbers = record_.origin == SourceOrigin::other_table;
        return std::ranges::any_of(parts_at(PartState::active, part.name, has_other_numbers),
                                   [&](const FoundPart* one) { return contents_.at(one).hash == part.hash; });
    }

    /// The source holds rows of other partitions than its name says, so no new part can cover it.
    [[nodiscard]] bool is_misplaced(const NewPart& part) const {
        return !part.sources.empty() && misplaced_.contains(part.sources.front().name);
    }

    [[nodiscard]] Error sources_are_gone(const NewPart& part, const Parts& present) const {
        size_t first = 0;
        while (first < present.size() && present[first]->place.name == part.sources[first].name)
            ++first;
        return refusal(fmt::format("the table no longer holds {} as it was read, which is a source of {}",
                                   part.sources[first].name.to_string(), part.name.to_string()),
                       std::string(write_again) + "; SYSTEM STOP MERGES keeps a server from merging them meanwhile");
    }

    void plan_replacement(PartSwap& swap) {
        std::set<PartName> sources;
        for (const SourcePart& source : swap.part->sources)
            sources.insert(source.name);
        for (const FoundPart* other : parts_at(PartState::active, swap.name))
            if (!sources.contains(other->place.name))
                throw refusal(fmt::format("the part {} lies between the sources of {}, which would hide it",
                                          other->entry, swap.name.to_string()),
                              write_again);
        if (sources.contains(swap.name))
            swap.name = successor_of(swap.name);
        for (const PartName& source : sources) {
            if (!swap.name.covers(source))
                throw refusal(swap.name.to_string() + " does not cover its source " + source.to_string(), write_again);
            require_same_changes(source, swap.name, swap.part->name.data_version());
        }
        if (swap.part->sources.front().is_damaged)
            for (const FoundPart* older : parts_at(PartState::covered, swap.name))
                swap.covered.push_back(*older);
    }

    /// A part that has its source's name needs another: it must cover the source, and a server caches marks by name.
    [[nodiscard]] PartName successor_of(const PartName& source) const {
        PartName name = source;
        // A level above 0 promises that the engine's rule has been applied.
        if (source.level != 0 || definition_.engine.kind == Engine::ordinary)
            name.absorb(source);
        else
            name.mutation = source.mutation == 0 ? std::max<int64_t>(source.min_block, 1) : source.mutation + 1;
        return name;
    }

    /// Each change that waits on the source must be in the new part or still wait on it, and not both. The new
    /// part holds those that were read up to `held_version`.
    void require_same_changes(const PartName& source, const PartName& name, int64_t held_version) {
        const auto [older, newer] = std::minmax({source.data_version(), name.data_version()});
        const auto first = std::ranges::upper_bound(table_.mutations, older, {}, &Mutation::number);
        for (auto mutation = first; mutation != table_.mutations.end() && mutation->number <= newer; ++mutation)
            if (mutation->number > held_version || !was_read(*mutation))
                throw refusal(fmt::format("the mutation {} is pending, and {} would {}", mutation->read_commands(),
                                          name.to_string(),
                                          newer == source.data_version() ? "get it twice" : "escape it"),
                              std::string("let it finish, or add --apply-mutations, and ") + write_again);
        for (auto held = record_.mutations.upper_bound(source.data_version());
             held != record_.mutations.end() && held->first <= held_version; ++held)
            if (!has_mutation(held->first))
                throw refusal(
                    fmt::format("{} holds mutation_{}.txt, which has since been killed", name.to_string(), held->first),
                    write_again);
        for (const std::string& patch : changes_.patches_on(source))
            if (!std::ranges::binary_search(record_.patches, patch))
                throw refusal(fmt::format("a lightweight UPDATE or DELETE has changed {}, and {} lacks that change",
                                          source.to_string(), name.to_string()),
                              std::string(write_again) + ", from the table itself");
    }

    bool was_read(const Mutation& mutation) {
        const auto [known, is_new] = were_read_.try_emplace(mutation.number);
        if (const auto recorded = record_.mutations.find(mutation.number); is_new)
            known->second = recorded != record_.mutations.end() && recorded->second == hash_of_mutation(mutation);
        return known->second;
    }

    [[nodiscard]] bool has_mutation(int64_t number) const {
        return std::ranges::binary_search(table_.mutations, number, {}, &Mutation::number);
    }

    /// Whether the block numbers of the sources are those of this very table.
    [[nodiscard]] bool is_same_table(const PartSwap& swap) const {
        return !swap.sources.empty() || (record_.origin != SourceOrigin::other_table && !record_.uuid.empty() &&
                                         record_.uuid == definition_.syntax.uuid);
    }

    void plan_addition(PartSwap& swap) {
        const NewPart& part = *swap.part;
        const BlockChoice choice = options_.blocks == BlockChoice::automatic ? choose_blocks(swap) : options_.blocks;
        require_no_escape(part, choice);
        if (choice != BlockChoice::original) {
            if (part.stores_block_numbers && definition_.settings.enable_block_number_column)
                throw refusal(part.name.to_string() + " stores _block_number, so it cannot take another block's place",
                              "use --install-as original, or copy the rows with parts cat and INSERT");
            const bool is_oldest = choice == BlockChoice::oldest;
            swap.name.min_block = swap.name.max_block = is_oldest ? 0 : ++last_block_;
            swap.name.mutation = is_oldest && is_same_table(swap) ? part.name.data_version() : 0;
        }
        for (const FoundPart* other : parts_at(PartState::active, swap.name)) {
            if (misplaced_.contains(other->place.name))
                continue;
            if (!contents_.at(other).is_empty)
                throw refusal(other->entry + " has the blocks that " + swap.name.to_string() + " would take",
                              "choose other blocks with --install-as");
            // What an empty part covers was dropped, and must not come back.
            for (const FoundPart* dropped : parts_at(PartState::covered, other->place.name))
                swap.in_the_way.push_back(*dropped);
            swap.in_the_way.push_back(*other);
        }
    }

    /// A mutation that waited on the sources, as in a backup, and that the new part does not hold.
    void require_no_escape(const NewPart& part, BlockChoice choice) {
        for (auto left = record_.mutations.upper_bound(part.name.data_version()); left != record_.mutations.end();
             ++left) {
            const auto own = std::ranges::find(table_.mutations, left->first, &Mutation::number);
            if (choice == BlockChoice::newest || own == table_.mutations.end() || !was_read(*own))
                throw refusal(fmt::format("mutation {} was pending on the sources of {}, which would escape it",
                                          left->first, part.name.to_string()),
                              std::string("add --apply-mutations, and ") + write_again);
        }
    }

    BlockChoice choose_blocks(const PartSwap& swap) {
        const NewPart& part = *swap.part;
        const std::string name = part.name.to_string();
        const bool is_own = is_same_table(swap);
        Parts holders = parts_at(PartState::active, part.name, !is_own);
        std::erase_if(holders, [&](const FoundPart* one) {
            return contents_.at(one).is_empty || misplaced_.contains(one->place.name) ||
                   options_.installed.contains(one->place.name);
        });
        if (record_.origin == SourceOrigin::table || record_.origin == SourceOrigin::detached)
            require_sources_set_aside(swap, holders.empty());
        if (!holders.empty()) {
            // Misplaced rows are in no other part, and a plain MergeTree gives their order no meaning.
            if (is_misplaced(part) && definition_.engine.kind == Engine::ordinary &&
                changes_.mutations_on(part.name).empty())
                return BlockChoice::newest;
            throw refusal(fmt::format("the table's part {} may hold the rows of {}, or newer versions of them",
                                      holders.front()->entry, name),
                          "if the table lacks these rows, say where they go with --install-as oldest or newest");
        }
        if (record_.origin == SourceOrigin::other_table)
            return BlockChoice::newest;
        if (const std::string doubt = is_misplaced(part) ? "" : doubt_about_history(swap, is_own); !doubt.empty())
            throw refusal(doubt, "if the rows of " + name + " are wanted as they are, add --install-as original");
        return BlockChoice::original;
    }

    /// Sources that have left the table may have been dropped on purpose, unless they were read in detached/ or a
    /// server has put them there as broken.
    void require_sources_set_aside(const PartSwap& swap, bool blocks_are_free) const {
        const auto counts = [&](const FoundPart& source) {
            return source.state == PartState::active || record_.origin == SourceOrigin::detached ||
                   source.reason.starts_with("broken");
        };
        if (static_cast<size_t>(std::ranges::count_if(swap.sources, counts)) == swap.part->sources.size())
            return;
        Error error = sources_are_gone(*swap.part, {});
        if (blocks_are_free)
            error.remedy = "if its rows are to come back, add --install-as original";
        throw std::move(error);
    }

    /// A server runs each mutation that it still has a file of on any part with a lower data version. Returns why that
    /// may not bring the part up to date, or why its block numbers may not be its place. Empty if nothing says so.
    std::string doubt_about_history(const PartSwap& swap, bool is_own) {
        const PartName& name = swap.name;
        const int64_t version = is_own ? name.data_version() : 0;
        for (const FoundPart& other : table_.parts) {
            const PartName& theirs = other.place.name;
            // Replicated tables count blocks for each partition.
            if (other.state != PartState::active || theirs.mutation <= version || theirs.mutation == theirs.min_block ||
                (definition_.engine.replicated && theirs.partition != name.partition))
                continue;
            if (theirs.is_patch() ? theirs.patched_partition() == name.partition : !has_mutation(theirs.mutation))
                return other.entry + " shows a later UPDATE or DELETE that cannot be done again on these rows";
        }
        if (table_.mutations.size() >= finished_mutations_to_keep() && !table_.mutations.empty() &&
            table_.mutations.front().number > version)
            return "the server has forgotten its older mutations, which these rows may lack";
        if (!is_own && !table_.mutations.empty())
            return "the table has had mutations, and the block numbers of another table do not show which these rows "
                   "lack";
        return is_own ? doubt_about_numbers(swap) : "";
    }

    /// A server that starts without its newest parts hands their block numbers out again.
    std::string doubt_about_numbers(const PartSwap& swap) {
        const PartName& name = swap.name;
        FileTime written = swap.sources.empty() ? FileTime::min() : FileTime::max();
        for (const FoundPart& source : swap.sources)
            written = std::min(written, part_written_at(source));
        for (const Mutation& mutation : table_.mutations)
            if (mutation.number > name.mutation && mutation.number <= name.data_version() &&
                modified_at(mutation.file.path) > written)
                return "the mutation " + mutation.read_commands() +
                       " may be later than these rows, and would pass them over";
        if (definition_.engine.kind != Engine::ordinary)
            for (const FoundPart* other : parts_at(PartState::active, name, true))
                if (other->place.name.max_block < name.min_block && !contents_.at(other).is_empty &&
                    !options_.installed.contains(other->place.name) && part_written_at(*other) > written)
                    return other->entry + " may be later than these rows, which would count as newer than it";
        return {};
    }

    [[nodiscard]] size_t finished_mutations_to_keep() const {
        size_t kept = default_finished_mutations_to_keep;
        for (const Setting& setting : definition_.settings.others)
            if (setting.name == "finished_mutations_to_keep")
                kept = parse_decimal<size_t>(setting.value).value_or(kept);
        return kept == 0 ? SIZE_MAX : kept;
    }

    const TableSnapshot& table_;
    const TableDefinition& definition_;
    const InstallRecord& record_;
    const SwapOptions& options_;
    TableChanges changes_;
    std::map<PartState, Parts> parts_;                 ///< Those in the partitions concerned, in name order.
    std::map<const FoundPart*, PartContent> contents_; ///< Of the active ones.
    std::set<PartName> misplaced_;
    std::map<int64_t, bool> were_read_;
    std::set<PartName> planned_;
    int64_t last_block_ = 0;
};

} // namespace

Swap plan_swap(const TableSnapshot& table, const InstallRecord& record, std::span<const NewPart* const> parts,
               const SwapOptions& options) {
    if (!table.require_definition().engine.replicated)
        table.require(Fact::pending_changes);
    require_same_definition(table, record);
    SwapPlanner planner(table, record, options);
    Swap swap;
    for (const NewPart* part : parts)
        planner.add(*part, swap);
    return swap;
}

void carry_out(const Swap& swap, const SwapActions& actions) {
    std::set<std::string> changed;
    const auto sync = [&] {
        for (const std::string& directory : std::exchange(changed, {}))
            if (actions.sync)
                sync_path(directory);
    };
    // Where each source that is to go lies, by where it was listed.
    std::map<std::string, std::string> leaving;
    std::set<std::string> cleared;
    for (const PartSwap& one : swap.parts) {
        for (const FoundPart& source : one.sources) {
            const std::string& directory = source.place.directory;
            const bool is_active = source.state == PartState::active;
            if (leaving.contains(directory) || (is_active && !one.is_addition && !one.part->sources.front().is_damaged))
                continue;
            leaving[directory] = is_active && one.is_addition ? free_detached_path(source, "broken") : directory;
            // Nothing covers a misplaced part. In detached/ it is out of the table, and a second run finds it.
            if (leaving[directory] != directory) {
                move_path(directory, leaving[directory]);
                changed.insert(parent_path(directory));
            }
        }
        for (const FoundPart& part : one.in_the_way) {
            if (!cleared.insert(part.place.directory).second)
                continue;
            if (part.state == PartState::active)
                sync();
            actions.take_out(part.place.directory);
            changed.insert(parent_path(part.place.directory));
        }
    }
    sync();
    for (const PartSwap& one : swap.parts) {
        move_path(one.staged, one.directory + '/' + one.name.to_string());
        changed.insert({one.directory, parent_path(one.staged)});
        actions.on_installed(one);
    }
    sync();
    for (const auto& [listed, directory] : leaving) {
        actions.take_out(directory);
        changed.insert(parent_path(directory));
    }
    sync();
}

} // namespace parts
