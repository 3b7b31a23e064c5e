#include "formats/base/quoting.h"
#include "formats/base/try_or.h"
#include "formats/base/workers.h"
#include "lib/check/checked_table.h"
#include "lib/rows/part_batches.h"
#include "lib/sql/lexer.h"
#include "lib/table/catalog.h"
#include "lib/table/changes/pending_work.h"
#include "lib/table/table_name.h"
#include "lib/wording/wording.h"

#include <algorithm>

// The mutations and patch parts that wait, and whether a server can ever finish them.

namespace parts {
namespace {

/// A server qualifies the tables in a mutation with their databases.
std::vector<TableName> tables_read_by(const std::string& commands) {
    std::vector<Token> tokens;
    for (Lexer lexer(commands); tokens.empty() || tokens.back().kind != TokenKind::end;)
        if (const Token token = lexer.next(); token.text != "(")
            tokens.push_back(token);
    const auto name_in = [](const Token& token) {
        size_t position = 0;
        return token.kind == TokenKind::quoted_name ? unquote(token.text, position) : std::string(token.text);
    };
    std::vector<TableName> names;
    for (size_t i = 0; i + 3 < tokens.size(); ++i)
        if ((tokens[i].text == "FROM" || tokens[i].text == "JOIN" || tokens[i].text == "IN") &&
            tokens[i + 2].text == ".")
            names.push_back({name_in(tokens[i + 1]), name_in(tokens[i + 3])});
    return names;
}

/// Empty if there is none, as far as metadata/ shows. Other database engines keep their tables elsewhere.
std::string dropped_table_in(const std::string& commands, const std::string& data_root) {
    for (const TableName& name : tables_read_by(commands)) {
        for (const DeclaredDatabase& database : declared_databases(data_root, {})) {
            if (database.escaped_name != escape_for_file_name(name.database) || name.database == "system")
                continue;
            const std::string engine =
                database.definition_file.empty() ? "= Atomic" : read_file(database.definition_file);
            if ((engine.find("= Atomic") != std::string::npos || engine.find("= Ordinary") != std::string::npos) &&
                !Storage().exists(database.directory + '/' + escape_for_file_name(name.name) + ".sql"))
                return name.text();
        }
    }
    return {};
}

/// The failure that computing the mutations of a part ends in, if any.
std::optional<Error> try_mutations(const CheckedTable& table, const PartPlace& place) try {
    Part part = load_part(place, granularity_if_known(table.definition));
    table.changes.attach(part, ChangeScope::mutations);
    std::set<std::string> assigned;
    for (const ChangeStep& step : part.pending ? part.pending->steps : std::vector<ChangeStep>())
        if (!step.origin.empty())
            assigned.insert(step.columns.begin(), step.columns.end());
    if (!assigned.empty())
        for (PartBatches rows(part, table.definition, {assigned.begin(), assigned.end()}); rows.next();) {
        }
    return std::nullopt;
} catch (const Error& error) {
    return error;
}

/// Why a server will fail on it each time it tries, by the mutation's number.
std::map<int64_t, std::string> find_failing_mutations(const CheckedTable& table) {
    std::vector<size_t> waiting = table.in_state(PartState::active);
    std::erase_if(waiting, [&](size_t i) {
        return table.options.depth != CheckDepth::full || table.definition == nullptr || !table.is_healthy(i) ||
               table.changes.mutations_on(table.found.parts[i].place.name).empty();
    });
    std::vector<std::optional<Error>> failures(waiting.size());
    parallel_for(waiting.size(),
                 [&](size_t i) { failures[i] = try_mutations(table, table.found.parts[waiting[i]].place); });
    std::map<int64_t, std::string> causes;
    for (size_t i = 0; i < waiting.size(); ++i) {
        const FoundPart& part = table.found.parts[waiting[i]];
        const std::string cause = failures[i].value_or(Error()).cause;
        for (const ParsedMutation& mutation : table.changes.mutations_on(part.place.name))
            for (const AlterCommand& command : mutation.commands)
                if (const std::string start = stuck_mutation_cause(command.text); cause.starts_with(start))
                    causes.try_emplace(mutation.number, "in " + part.entry + ", " + cause.substr(start.size()));
    }
    return causes;
}

Finding pending_mutation_note(const CheckedTable& table, const PendingWork& mutation, std::string why_stuck) {
    if (why_stuck.empty() && table.is_live() && !table.found.data_root.empty())
        if (const std::string dropped =
                try_or([&] { return dropped_table_in(mutation.commands, table.found.data_root); }, std::string());
            !dropped.empty())
            why_stuck = "it reads the table " + dropped + ", which does not exist";
    const TableName name =
        name_on_server(table.definition ? table.definition->syntax : CreateTable(), table.found.name);
    const std::string kill =
        "KILL MUTATION WHERE database = " + (name.database.empty() ? "currentDatabase()" : quote(name.database)) +
        " AND table = " + quote(name.name) + " AND mutation_id = " + quote(mutation.name);
    Finding note{.kind = FindingKind::pending_changes,
                 .file = mutation.name,
                 .cause = "it is pending on " + counted(mutation.parts, "part") + ": " + mutation.commands};
    if (!why_stuck.empty()) {
        note.cause += "; no server can finish it, or any later one: " + why_stuck;
        note.remedy = "cancel it, which leaves the parts that it has reached as they are: " + kill;
    } else if (mutation.commands.find("RENAME COLUMN ") != std::string::npos) {
        note.remedy = "let a server finish it; if it were cancelled, the column would lose its values";
    } else {
        note.remedy = "let a server finish it; if system.mutations keeps showing a latest_fail_reason, run " + kill;
    }
    return note;
}

} // namespace

void note_pending_changes(const CheckedTable& table, std::vector<Finding>& findings) {
    std::map<int64_t, std::string> failing = find_failing_mutations(table);
    for (const PendingWork& mutation : pending_mutations(table.found, table.changes))
        findings.push_back(pending_mutation_note(table, mutation, failing[mutation.version]));
    Finding patches{.kind = FindingKind::pending_changes, .remedy = "none is needed: queries and merges apply them"};
    for (const PendingWork& patch : patch_parts(table.found, table.changes))
        if (patch.parts != 0)
            patches.parts.push_back(patch.name);
    patches.cause = "the changes of lightweight UPDATE or DELETE statements wait in " +
                    counted(patches.parts.size(), "patch part") + ": " + join_first(patches.parts, 2);
    if (!patches.parts.empty())
        findings.push_back(std::move(patches));
}

} // namespace parts
