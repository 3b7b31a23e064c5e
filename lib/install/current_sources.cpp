#include "lib/install/current_sources.h"

#include "formats/base/quoting.h"
#include "formats/base/workers.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts {
namespace {

void require_declared_columns(const TableSnapshot& table, const Part& source, const WriteOptions& options) {
    std::vector<std::string> lost = undeclared_columns(source, table.require_definition());
    std::erase_if(lost, [&](const std::string& name) { return options.drops(name); });
    if (lost.empty() || source.rows == 0)
        return;
    const Error* unseen = table.why_unknown(Fact::pending_changes);
    throw Error::refused("the part stores " + join_first(lost) +
                             ", which the definition lacks, so those values would be lost" +
                             (unseen != nullptr ? ". A RENAME COLUMN may be pending: " + unseen->cause : ""),
                         std::string(table.has_given_definition ? "give a definition that has every column"
                                     : unseen != nullptr        ? "let the server finish its mutations"
                                                                : "add it with ALTER TABLE ... ADD COLUMN") +
                             "; to lose the values, add " + flags_to_drop(lost))
        .in(source.directory);
}

/// The work itself would find these only when it came to read them. It builds skip indexes and statistics anew.
void require_files(const Part& source) {
    for (const Error& fault : source.size_faults())
        if (const std::string file = base_name(fault.file);
            !file.starts_with("skp_idx") && !file.starts_with("statistics"))
            throw Error(fault);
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

std::string flags_to_drop(std::vector<std::string> columns) {
    for (std::string& column : columns)
        column = "--drop-column " + shell_quote(column);
    return join(columns, " ");
}

std::vector<std::string> require_current(const TableSnapshot& table, const TableChanges& changes,
                                         const Sources& sources, const WriteOptions& options, bool applies_ttl) {
    const TableDefinition& definition = table.require_definition();
    parallel_for(sources.size(), [&](size_t i) {
        const Part& source = *sources[i];
        if (source.pending && source.pending->obstacle)
            throw Error(*source.pending->obstacle);
        require_declared_columns(table, source, options);
        if (options.dry_run)
            require_files(source);
        if (options.apply_mutations && !applies_ttl)
            require_no_expiry(changes.mutations_on(source.name));
        require_addresses(definition, changes, source);
    });
    std::vector<std::string> notices;
    if (const ParsedMutation* pending = changes.left_pending(sources.front()->name, options.change_scope()))
        notices.push_back("the mutation " + pending->text + " stays pending; --apply-mutations does it first");
    return notices;
}

} // namespace parts
