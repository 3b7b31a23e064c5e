#include "lib/rows/merge/graphite_patterns.h"

#include "formats/base/quoting.h"
#include "lib/expr/cast.h"

namespace parts {
namespace {

AggregateFunctionPtr rollup_function(const std::string& text) {
    const AggregateFunctionPtr function =
        AggregateFunction::resolve_call(parse_type("AggregateFunction(" + text + ", Float64)")->aggregate.value());
    if (function->result_type()->id != TypeId::Float64)
        throw Error::refused(text + " does not give a Float64");
    return function;
}

} // namespace

GraphitePatterns::GraphitePatterns(const GraphiteRules& rules) try : patterns_(rules.patterns) {
    const Scope scope = scope_of({{"path", simple_type(TypeId::String)}});
    for (const GraphitePattern& pattern : patterns_) {
        functions_.push_back(pattern.function.empty() ? nullptr : rollup_function(pattern.function));
        tests_.push_back(pattern.regexp.empty() ? nullptr
                                                : bind_expression("match(path, " + quote(pattern.regexp) + ')', scope));
    }
} catch (const Error& error) {
    throw Error::refused("the rollup rules cannot be used: " + error.cause);
}

/// The first pattern that has both halves of a rule gives the whole. One that has a half waits for the other.
PathRule GraphitePatterns::rule_among(const std::vector<size_t>& matching) const {
    PathRule half;
    for (const size_t i : matching) {
        const PathRule own{patterns_[i].retentions.empty() ? nullptr : &patterns_[i].retentions, functions_[i].get()};
        const bool is_whole = own.retentions != nullptr && own.function != nullptr;
        const bool waits = half.retentions != nullptr || half.function != nullptr;
        // The default only completes a half, and gives none.
        if (is_whole && (tests_[i] || !waits))
            return own;
        if (half.retentions != nullptr && own.function != nullptr)
            return {half.retentions, own.function};
        if (half.function != nullptr && own.retentions != nullptr)
            return {own.retentions, half.function};
        if (tests_[i] && !waits)
            half = own;
    }
    return {};
}

std::vector<PathRule> GraphitePatterns::rules_for(const Column& paths) const {
    Block block{.rows = paths.size()};
    block.add("path", cast_column(paths, simple_type(TypeId::String), {}));
    std::vector<Buffer<uint8_t>> matches(tests_.size());
    for (size_t i = 0; i < tests_.size(); ++i)
        if (tests_[i])
            matches[i] = true_rows(*evaluate(*tests_[i], block));
    std::vector<PathRule> rules;
    std::vector<size_t> matching;
    for (size_t row = 0; row < block.rows; ++row) {
        using Paths = GraphitePattern::Paths;
        const Paths kind =
            block.columns[0]->bytes_at(row).find('?') == std::string_view::npos ? Paths::plain : Paths::tagged;
        matching.clear();
        for (size_t i = 0; i < tests_.size(); ++i)
            if ((patterns_[i].paths == Paths::all || patterns_[i].paths == kind) &&
                (!tests_[i] || matches[i][row] != 0))
                matching.push_back(i);
        rules.push_back(rule_among(matching));
    }
    return rules;
}

} // namespace parts
