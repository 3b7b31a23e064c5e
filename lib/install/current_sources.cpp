#include "lib/install/current_sources.h"

#include "formats/base/quoting.h"
#include "formats/base/workers.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts {
namespace {

/// A part that a transaction wrote counts only once that has committed, and no longer once one has removed it.
void require_committed(const Part& source) {
    const std::optional<std::string> record = source.read_unlisted("txn_version.txt");
    const auto says = [&](std::string_view text) { return record && record->find(text) != std::string::npos; };
    const bool committed =
        says("creation_tid: (1, 1,") || (says("creation_csn: ") && !says("creation_csn: 18446744073709551615"));
    if (record && (!committed || says("removal_csn: ")))
        throw Error::refused("this part belongs to a transaction that did not commit, or one has removed it",
                             "start a server on this table once, so that it settles its transactions")
            .in(source.path_of("txn_version.txt"));
}

void require_no_hidden_rename(const TableDefinition& table, const Part& source, const Error& why_unknown) {
    const auto is_supplied = [&](const ColumnDefinition& column) { return supplies_column(source, column.name); };
    const auto missing = std::ranges::find_if_not(table.columns, is_supplied);
    if (missing == table.columns.end())
        return;
    for (const NameAndType& column : *source.columns)
        if (!table.find_column(column.name) && !hidden_column_type(column.name) && stored_position(source, column.name))
            throw Error::refused(fmt::format("the part stores {} and lacks {}, as if a RENAME COLUMN were pending; {}",
                                             quote_name_if_needed(column.name), quote_name_if_needed(missing->name),
                                             why_unknown.cause),
                                 "let the server finish its mutations, and copy the table again")
                .in(source.directory);
}

void require_no_expiry(std::span<const ParsedMutation> mutations) {
    for (const ParsedMutation& mutation : mutations)
        for (const AlterCommand& command : mutation.commands)
            if (command.kind == AlterKind::materialize_ttl)
                throw Error::refused("the mutation " + command.text + " removes expired rows",
                                     "merge with --apply-mutations and --apply-ttl")
                    .in(mutation.path);
}

/// A patch that stays pending finds its rows in the result by their block numbers and offsets.
void require_addresses(const TableDefinition& table, const TableChanges& changes, const Part& source) {
    const size_t applied = source.pending ? source.pending->patches.size() : 0;
    if (changes.patches_on(source.name).size() > applied &&
        !(table.settings.enable_block_number_column && table.settings.enable_block_offset_column))
        throw Error::refused("a patch part waits behind a mutation, and the table does not keep block numbers",
                             "add --apply-mutations")
            .in(source.directory);
}

} // namespace

std::vector<std::string> require_current(const TableSnapshot& table, const TableChanges& changes,
                                         const Sources& sources, const WriteOptions& options, bool applies_ttl) {
    const TableDefinition& definition = table.require_definition();
    const Error* why_unknown = table.why_unknown(Fact::pending_changes);
    parallel_for(sources.size(), [&](size_t i) {
        const Part& source = *sources[i];
        require_committed(source);
        if (source.pending && source.pending->obstacle)
            throw Error(*source.pending->obstacle);
        if (why_unknown != nullptr)
            require_no_hidden_rename(definition, source, *why_unknown);
        if (options.apply_mutations && !applies_ttl)
            require_no_expiry(changes.mutations_on(source.name));
        require_addresses(definition, changes, source);
    });
    std::vector<std::string> notices;
    if (const ParsedMutation* pending = changes.left_pending(sources.front()->name, options.reach()))
        notices.push_back("the mutation " + pending->text + " stays pending" +
                          (options.output.empty() ? "" : ", and the install script stops while it does") +
                          "; --apply-mutations does it first");
    const auto is_patched = [](const Part* source) { return source->pending && !source->pending->patches.empty(); };
    if (!options.output.empty() && std::ranges::any_of(sources, is_patched))
        notices.emplace_back("the new parts hold the pending patches, but a running server detaches no patched part; "
                             "to replace the sources there, first run ALTER TABLE ... APPLY PATCHES");
    return notices;
}

} // namespace parts
