#include "formats/base/quoting.h"
#include "lib/schema/binding.h"

#include <algorithm>
#include <array>
#include <fmt/core.h>

namespace parts {
namespace {

struct EngineForm {
    std::string_view name;
    Engine kind;
    size_t min_arguments, max_arguments;
};

constexpr auto engine_forms = std::to_array<EngineForm>({
    {"MergeTree", Engine::ordinary, 0, 0},
    {"ReplacingMergeTree", Engine::replacing, 0, 2},
    {"CollapsingMergeTree", Engine::collapsing, 1, 1},
    {"VersionedCollapsingMergeTree", Engine::versioned_collapsing, 2, 2},
    {"SummingMergeTree", Engine::summing, 0, 1},
    {"AggregatingMergeTree", Engine::aggregating, 0, 0},
    {"CoalescingMergeTree", Engine::coalescing, 0, 1},
    {"GraphiteMergeTree", Engine::graphite, 0, 1},
});

bool is_literal_of(const AstPtr& node, LiteralKind kind) {
    return node->kind == AstKind::literal && node->literal == kind;
}

AstList elements_of(const AstPtr& node) {
    return node->is_call("tuple") ? node->arguments : AstList{node};
}

const EngineForm& find_engine_form(EngineDefinition& engine) {
    std::string_view name = engine.name;
    for (const std::string_view prefix : {"Replicated", "Shared"}) {
        if (equal_ignoring_case(name.substr(0, prefix.size()), prefix)) {
            name.remove_prefix(prefix.size());
            engine.replicated = true;
        }
    }
    for (const EngineForm& form : engine_forms) {
        if (equal_ignoring_case(form.name, name))
            return form;
    }
    throw Error::refused(fmt::format("the engine {} is not of the MergeTree family", engine.name),
                         "give the definition of the table that holds the parts");
}

/// Takes (date, [sampling,] key, granularity) from the front of `arguments`.
bool take_old_syntax(TableDefinition& table, AstList& arguments) {
    CreateTable& syntax = table.syntax;
    const auto granularity =
        std::ranges::find_if(arguments, [](const AstPtr& node) { return is_literal_of(node, LiteralKind::integer); });
    const auto position = granularity - arguments.begin();
    if (syntax.order_by || syntax.primary_key || granularity == arguments.end() || position < 2 || position > 3)
        return false;
    syntax.partition_by = {make_function("toYYYYMM", {arguments[0]})};
    if (position == 3)
        syntax.sample_by = arguments[1];
    std::vector<OrderItem>& key = syntax.order_by.emplace();
    for (const AstPtr& element : elements_of(*(granularity - 1)))
        key.push_back({element});
    if (!table.settings.is_stated("index_granularity"))
        table.settings.apply({{"index_granularity", (*granularity)->text}});
    arguments.erase(arguments.begin(), granularity + 1);
    return true;
}

Error not_an_engine_column(const TableDefinition& table, const Ast& argument) {
    return Error::usage(
        fmt::format("{} names {}, which is not a stored column", table.engine.name, formatted_text(argument)));
}

std::string engine_column(const TableDefinition& table, const AstList& arguments, size_t position) {
    if (position >= arguments.size())
        return {};
    const Ast& argument = *arguments[position];
    if (argument.kind != AstKind::identifier || table.find_column(argument.text) == nullptr)
        throw not_an_engine_column(table, argument);
    return argument.text;
}

std::vector<std::string> listed_engine_columns(const TableDefinition& table, const AstPtr& list) {
    std::vector<std::string> names;
    for (const AstPtr& element : elements_of(list)) {
        if (table.find_column(element->text) != nullptr) {
            names.push_back(element->text);
            continue;
        }
        const size_t before = names.size();
        for (const ColumnDefinition& column : table.columns) {
            if (column.name.starts_with(element->text + "."))
                names.push_back(column.name);
        }
        if (names.size() == before)
            throw not_an_engine_column(table, *element);
    }
    return names;
}

} // namespace

void bind_engine(TableDefinition& table) {
    EngineDefinition& engine = table.engine;
    if (!table.syntax.engine.empty())
        engine.name = table.syntax.engine;
    const EngineForm& form = find_engine_form(engine);
    engine.kind = form.kind;

    AstList arguments = table.syntax.engine_arguments;
    if (engine.replicated && arguments.size() >= 2 && is_literal_of(arguments[0], LiteralKind::string))
        arguments.erase(arguments.begin(), arguments.begin() + 2);
    table.old_syntax = take_old_syntax(table, arguments);
    if (arguments.size() < form.min_arguments || arguments.size() > form.max_arguments)
        throw Error::usage(fmt::format("{} has the wrong number of arguments", engine.name));

    if (engine.kind == Engine::replacing) {
        engine.version = engine_column(table, arguments, 0);
        engine.is_deleted = engine_column(table, arguments, 1);
    } else if (engine.kind == Engine::collapsing || engine.kind == Engine::versioned_collapsing) {
        engine.sign = engine_column(table, arguments, 0);
        engine.version = engine_column(table, arguments, 1);
    } else if (engine.kind == Engine::graphite) {
        engine.rollup_section = arguments.empty() ? "" : arguments[0]->text;
    } else if (!arguments.empty()) {
        engine.columns = listed_engine_columns(table, arguments[0]);
    }
}

} // namespace parts
