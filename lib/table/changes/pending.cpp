#include "lib/table/changes/pending.h"

#include "formats/base/quoting.h"
#include "lib/table/changes/change_planner.h"
#include "lib/table/changes/patch_part.h"
#include "lib/table/changes/unseen_rows.h"

#include <algorithm>

namespace parts {
namespace {

/// The file escapes its commands as TabSeparated does a string.
std::string without_escapes(const std::string& line) {
    std::string quoted = "'";
    for (size_t i = 0; i < line.size(); ++i) {
        if (line[i] == '\'')
            quoted += '\\';
        quoted += line[i];
        if (line[i] == '\\' && i + 1 < line.size())
            quoted += line[++i];
    }
    size_t position = 0;
    return unquote(quoted + "'", position);
}

ParsedMutation parse_mutation(const Mutation& mutation) {
    ParsedMutation parsed{.number = mutation.number, .path = mutation.file.path};
    try {
        parsed.text = without_escapes(mutation.read_commands());
        parsed.commands = parse_alter_commands(parsed.text);
    } catch (const Error& error) {
        parsed.obstacle = error.kind == ErrorKind::usage || error.kind == ErrorKind::refused
                              ? Error::refused("the pending mutation is not understood: " + error.cause,
                                               "let a server finish it, or cancel it with KILL MUTATION")
                                    .in(parsed.path)
                              : error;
    }
    return parsed;
}

/// Whether a part that is read through the table's definition and written anew has no more need of the command.
bool is_done_by_any_merge(const AlterCommand& command) {
    constexpr AlterKind kinds[] = {AlterKind::rename_column,   AlterKind::drop_column,   AlterKind::clear_column,
                                   AlterKind::modify_column,   AlterKind::drop_index,    AlterKind::drop_projection,
                                   AlterKind::drop_statistics, AlterKind::apply_patches, AlterKind::apply_deleted_mask,
                                   AlterKind::rewrite_parts};
    return std::ranges::count(kinds, command.kind) != 0;
}

bool computes_rows(const ParsedMutation& mutation) {
    return mutation.obstacle || !std::ranges::all_of(mutation.commands, is_done_by_any_merge);
}

/// The stored _block_number and _block_offset of an attached part are those of another table.
std::vector<std::string> invalidated_columns(const Part& part) {
    std::vector<std::string> names;
    for (const std::string_view hidden : {block_number_column, block_offset_column})
        if (part.columns->find(std::string(hidden)))
            names.emplace_back(hidden);
    const std::string listed = names.empty() ? "" : part.read_unlisted("invalidated_system_columns.txt").value_or("");
    std::erase_if(names, [&](const std::string& name) { return listed.find(name) == std::string::npos; });
    return names;
}

} // namespace

std::optional<Error> syntax_error_in(const Mutation& mutation) try {
    parse_alter_commands(without_escapes(mutation.read_commands()));
    return std::nullopt;
} catch (const Error& error) {
    return error.kind == ErrorKind::usage ? std::optional(error) : std::nullopt;
}

TableChanges::TableChanges(const TableSnapshot& table) : table_(table) {
    int64_t oldest = INT64_MAX;
    for (const FoundPart& part : table.parts) {
        if (part.state == PartState::covered)
            retired_.insert(part.place.name);
        else if (part.has_name && !part.place.name.is_patch() && (part.selected || part.state == PartState::active))
            oldest = std::min(oldest, part.place.name.data_version());
    }
    for (const Mutation& mutation : table.mutations)
        if (mutation.number > oldest)
            mutations_.push_back(parse_mutation(mutation));
    const auto recent = std::make_shared<RecentPatches>();
    for (const FoundPart& part : table.parts) {
        const PartName& name = part.place.name;
        if (part.state != PartState::active || !name.is_patch() || name.data_version() <= oldest)
            continue;
        KnownPatch& known = patches_[std::string(name.patched_partition())].emplace_back(KnownPatch{name});
        try {
            known.patch =
                std::make_shared<const PatchPart>(part.place, granularity_if_known(table.definition.get()), recent);
        } catch (const Error& error) {
            known.obstacle = error;
        }
    }
    for (auto& [partition, patches] : patches_)
        std::ranges::stable_sort(patches, {}, [](const KnownPatch& known) { return known.name.data_version(); });
}

std::span<const ParsedMutation> TableChanges::mutations_on(const PartName& part) const {
    if (part.is_patch() || retired_.contains(part))
        return {};
    return {std::ranges::upper_bound(mutations_, part.data_version(), {}, &ParsedMutation::number), mutations_.end()};
}

std::vector<const TableChanges::KnownPatch*> TableChanges::pending_patches(const PartName& part) const {
    std::vector<const KnownPatch*> pending;
    if (const auto found = patches_.find(part.partition); found != patches_.end() && !retired_.contains(part))
        for (const KnownPatch& known : found->second)
            if (known.name.data_version() > part.data_version() && (!known.patch || known.patch->is_pending_on(part)))
                pending.push_back(&known);
    return pending;
}

std::vector<std::string> TableChanges::patches_on(const PartName& part) const {
    std::vector<std::string> names;
    for (const KnownPatch* known : pending_patches(part))
        names.push_back(known->name.to_string());
    return names;
}

const ParsedMutation* TableChanges::left_pending(const PartName& part, ChangeScope scope) const {
    const std::span<const ParsedMutation> pending = mutations_on(part);
    const auto first = std::ranges::find_if(pending, computes_rows);
    return scope == ChangeScope::mutations || first == pending.end() ? nullptr : &*first;
}

PendingChanges TableChanges::plan(const Part& part, ChangeScope scope) const {
    const std::span<const ParsedMutation> mutations = mutations_on(part.name);
    const ParsedMutation* stop = scope == ChangeScope::merge ? left_pending(part.name, scope) : nullptr;
    const int64_t end = stop != nullptr ? stop->number : INT64_MAX;
    ChangePlanner planner(part, table_.definition, table_.context, mutations, invalidated_columns(part));
    const std::vector<const KnownPatch*> patches = pending_patches(part.name);
    auto next_patch = patches.begin();
    const auto add_patches_before = [&](int64_t version) {
        for (; next_patch != patches.end() && (*next_patch)->name.data_version() < version; ++next_patch) {
            if (const std::optional<Error>& obstacle = (*next_patch)->obstacle)
                throw Error(*obstacle);
            planner.add_patch((*next_patch)->patch);
        }
    };
    for (const ParsedMutation& mutation : mutations) {
        if (mutation.number >= end) {
            planner.leave_pending(mutation);
            continue;
        }
        add_patches_before(mutation.number);
        planner.add_mutation(mutation, scope == ChangeScope::mutations);
    }
    add_patches_before(end);
    return planner.finish();
}

void TableChanges::attach(Part& part, ChangeScope scope) const {
    part.pending = nullptr;
    if (!part.projection.empty() || part.name.is_patch())
        return;
    PendingChanges pending;
    try {
        if (!mutations_on(part.name).empty() || !pending_patches(part.name).empty() ||
            !invalidated_columns(part).empty())
            pending = plan(part, scope);
    } catch (const Error& error) {
        pending.obstacle = error;
    }
    // A merge has to name the changes that it holds, even those that left this part as it was.
    if (pending.obstacle || !pending.changed.empty() || (scope != ChangeScope::select && pending.version != 0))
        part.pending = std::make_shared<const PendingChanges>(std::move(pending));
    if (!part.pending || !part.pending->obstacle)
        if (std::optional<Error> why = why_rows_are_not_as_stored(table_, part, scope == ChangeScope::select))
            part.pending = std::make_shared<const PendingChanges>(PendingChanges{.obstacle = std::move(why)});
}

void attach_pending_changes(const TableSnapshot& table, std::span<Part> parts) {
    const TableChanges changes(table);
    for (Part& part : parts)
        changes.attach(part, ChangeScope::select);
}

} // namespace parts
