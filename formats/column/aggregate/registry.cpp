#include "formats/base/quoting.h"
#include "formats/column/aggregate/combinators.h"
#include "formats/column/aggregate/names.h"

#include <algorithm>

// Must agree with ClickHouse's AggregateFunctionFactory.

namespace parts {
namespace {

constexpr std::array aggregate_families{
    sum_functions,
    single_value_functions,
    moment_functions,
    uniq_functions,
    hyper_log_log_functions,
    group_array_functions,
    group_uniq_array_functions,
    mapped_array_functions,
    quantile_exact_functions,
    quantile_sample_functions,
    quantile_timing_functions,
    quantile_digest_functions,
    quantile_dd_functions,
    bitmap_functions,
    frequent_value_functions,
    group_concat_functions,
    event_functions,
    carried_functions,
};

// clang-format off
/// The rest of ClickHouse's aggregate functions, with their aliases. Each also stands for the names that extend it.
constexpr auto unsupported_aggregates = std::to_array<std::string_view>({
    "aggThrow", "analysisOfVariance", "anova", "boundingRatio", "categoricalInformationValue", "contingency",
    "corrMatrix", "covarPopMatrix", "covarSampMatrix", "cramersV", "distinctDynamicTypes", "distinctJSONPaths",
    "estimateCompressionRatio", "exponentialTimeDecayed", "flameGraph", "groupArray", "groupBitmap", "groupFormat",
    "groupNumericIndexedVector", "kolmogorovSmirnovTest", "largestTriangleThreeBuckets", "lttb", "mannWhitneyUTest",
    "maxIntersections", "meanZTest", "MVTEncode", "quantile", "rankCorr", "sequence", "singleValueOrNull", "sparkbar",
    "ST_AsMVT", "stochastic", "studentTTest", "sumMapFiltered", "theilsU", "timeSeriesGroupArray", "uniq", "welchTTest",
});
// clang-format on

struct AggregateAlias {
    std::string_view spelling;
    std::string_view name;
};

constexpr auto aliases_in_any_case = std::to_array<AggregateAlias>({
    {"count", "count"},
    {"sum", "sum"},
    {"avg", "avg"},
    {"min", "min"},
    {"max", "max"},
    {"corr", "corr"},
    {"any_value", "any"},
    {"first_value", "any"},
    {"last_value", "anyLast"},
    {"first_value_respect_nulls", "any_respect_nulls"},
    {"any_value_respect_nulls", "any_respect_nulls"},
    {"last_value_respect_nulls", "anyLast_respect_nulls"},
    {"min_by", "argMin"},
    {"max_by", "argMax"},
    {"array_agg", "groupArray"},
    {"array_concat_agg", "groupArrayArray"},
    {"group_concat", "groupConcat"},
    {"string_agg", "groupConcat"},
    {"approx_top_k", "approx_top_k"},
    {"approx_top_count", "approx_top_k"},
    {"approx_top_sum", "approx_top_sum"},
    {"bit_and", "groupBitAnd"},
    {"bit_or", "groupBitOr"},
    {"bit_xor", "groupBitXor"},
    {"covar_pop", "covarPop"},
    {"covar_samp", "covarSamp"},
    {"std", "stddevPop"},
    {"stddev", "stddevSamp"},
    {"stddev_pop", "stddevPop"},
    {"stddev_samp", "stddevSamp"},
    {"var_pop", "varPop"},
    {"var_samp", "varSamp"},
});

constexpr auto exact_aliases = std::to_array<AggregateAlias>({
    {"anyRespectNulls", "any_respect_nulls"},
    {"anyValueRespectNulls", "any_respect_nulls"},
    {"firstValueRespectNulls", "any_respect_nulls"},
    {"anyLastRespectNulls", "anyLast_respect_nulls"},
    {"lastValueRespectNulls", "anyLast_respect_nulls"},
    {"sumMappedArrays", "sumMap"},
    {"minMappedArrays", "minMap"},
    {"maxMappedArrays", "maxMap"},
});

constexpr auto combinator_suffixes =
    std::to_array<std::string_view>({"If", "Array", "Map", "ForEach", "OrNull", "OrDefault", "Distinct", "SimpleState",
                                     "State", "Merge", "ArgMin", "ArgMax", "Resample", "Tuple"});

/// Far above any real use; it bounds the recursion.
constexpr size_t max_function_name_bytes = 200;

std::string_view unalias_any_case(std::string_view name) {
    const auto* alias = std::ranges::find_if(
        aliases_in_any_case, [name](const AggregateAlias& a) { return equal_ignoring_case(a.spelling, name); });
    return alias == aliases_in_any_case.end() ? name : alias->name;
}

std::string unalias(std::string_view name) {
    if (name.starts_with("median"))
        return "quantile" + std::string(name.substr(6));
    const auto* alias = std::ranges::find(exact_aliases, name, &AggregateAlias::spelling);
    return std::string(alias == exact_aliases.end() ? unalias_any_case(name) : alias->name);
}

const AggregateEntry* find_entry(std::string name) {
    // The forms for several levels have the states of those for one.
    if (name.starts_with("quantiles"))
        name.erase(8, 1);
    for (const auto family : aggregate_families)
        for (const AggregateEntry& entry : family())
            if (entry.name == name)
                return &entry;
    return nullptr;
}

/// A name without aliases, taken apart. `entry` is null if the function is unknown.
struct FunctionName {
    explicit FunctionName(std::string_view spelling) : base(unalias(spelling)) {
        while ((entry = find_entry(base)) == nullptr && base.size() <= max_function_name_bytes) {
            const auto* suffix = std::ranges::find_if(combinator_suffixes, [&](auto s) { return base.ends_with(s); });
            if (suffix == combinator_suffixes.end())
                return;
            suffixes.insert(suffixes.begin(), *suffix);
            base = unalias(std::string_view(base).substr(0, base.size() - suffix->size()));
        }
    }

    [[nodiscard]] std::string text() const {
        std::string all = base;
        for (const std::string_view suffix : suffixes)
            all += suffix;
        return all;
    }
    [[nodiscard]] FunctionName without_last() const {
        FunctionName inner = *this;
        inner.suffixes.pop_back();
        return inner;
    }

    std::string base;
    const AggregateEntry* entry = nullptr;
    std::vector<std::string_view> suffixes;
};

OwnedFunction build_function(const FunctionName& name, AggregateRequest call);

bool is_array_type(const Type& type) {
    return type.id == TypeId::Array;
}

OwnedFunction build_over_items(const FunctionName& inner, AggregateRequest call) {
    call.require(std::max<size_t>(call.arguments.size(), 1), is_array_type);
    for (TypePtr& type : call.arguments)
        type = TypePtr(type->inner());
    return build_function(inner, std::move(call));
}

OwnedFunction build_over_map(const FunctionName& inner, AggregateRequest call) {
    call.require(1, [](const Type& type) { return type.id == TypeId::Map; });
    const std::vector<TypePtr> key_and_value = call.arguments[0]->inner()->children;
    if (key_and_value[0]->layout != Layout::fixed && key_and_value[0]->id != TypeId::String)
        throw call.unsupported();
    call.arguments = {key_and_value[1]};
    return with_map(build_function(inner, std::move(call)), key_and_value[0]);
}

OwnedFunction build_over_states(const FunctionName& inner, AggregateRequest call) {
    call.require(1, [](const Type& type) { return type.id == TypeId::AggregateFunction; });
    const AggregateSignature stored = call.arguments[0]->aggregate.value();
    if (FunctionName(stored.function).entry != inner.entry)
        throw call.unsupported();
    return with_merge(build_function(FunctionName(stored.function),
                                     {{}, stored.parameters, stored.arguments, stored.version.value_or(0)}));
}

OwnedFunction build_over_best_key(const FunctionName& inner, AggregateRequest call, Preference preference) {
    if (call.arguments.empty() || !has_flat_form(*call.arguments.back()))
        throw call.unsupported();
    TypePtr key = call.arguments.back();
    call.arguments.pop_back();
    return with_best_key(build_function(inner, std::move(call)), std::move(key), preference);
}

OwnedFunction build_combinator(const FunctionName& name, AggregateRequest call) {
    const std::string_view suffix = name.suffixes.back();
    const FunctionName inner = name.without_last();
    if (suffix == "If") {
        if (call.arguments.empty() || call.arguments.back()->id != TypeId::UInt8)
            throw call.unsupported();
        call.arguments.pop_back();
        return with_if(build_function(inner, std::move(call)));
    }
    if (suffix == "Array")
        return with_array(build_over_items(inner, std::move(call)));
    if (suffix == "ForEach")
        return with_for_each(build_over_items(inner, std::move(call)));
    if (suffix == "Map")
        return build_over_map(inner, std::move(call));
    if (suffix == "Merge")
        return build_over_states(inner, std::move(call));
    if (suffix == "Resample" || suffix == "Tuple")
        throw call.unsupported();
    if (suffix.starts_with("Arg"))
        return build_over_best_key(inner, std::move(call),
                                   suffix == "ArgMin" ? Preference::least : Preference::greatest);
    OwnedFunction function = build_function(inner, call);
    if (suffix == "Distinct")
        return with_distinct(*function, call);
    if (suffix == "State") {
        // -Merge has the states of the function whose states it merges.
        TypePtr result =
            inner.text().ends_with("Merge")
                ? call.arguments[0]
                : aggregate_function_type({inner.text(), call.parameters, call.arguments, function->traits().version});
        return with_state(std::move(function), std::move(result));
    }
    return suffix == "SimpleState" ? std::move(function) : with_fallback(std::move(function), suffix == "OrNull");
}

/// Whether Nullable arguments reach the function as they are.
bool takes_nulls(const FunctionName& name) {
    const bool passes_them_on = !name.suffixes.empty() && name.suffixes.back().ends_with("State");
    return passes_them_on || (name.base.ends_with("_respect_nulls") && name.suffixes.empty());
}

OwnedFunction build_skipping_nulls(const FunctionName& name, AggregateRequest call) {
    const bool has_condition = !name.suffixes.empty() && name.suffixes.back() == "If";
    if (name.base.ends_with("_respect_nulls"))
        throw call.unsupported();
    const bool has_nullable_value = std::any_of(call.arguments.begin(), call.arguments.end() - (has_condition ? 1 : 0),
                                                [](const TypePtr& type) { return type->id == TypeId::Nullable; });
    const bool has_several_values = !has_condition && call.arguments.size() > 1;
    std::ranges::transform(call.arguments, call.arguments.begin(), bare_type);
    OwnedFunction inner = build_function(name, std::move(call));
    OnlyNulls rule = inner->traits().only_nulls;
    if (rule == OnlyNulls::counted_empty)
        rule = name.suffixes.empty() ? OnlyNulls::empty : OnlyNulls::marked_empty;
    // -OrNull drops the leading byte, except over -If.
    if (name.text().ends_with("IfOrNull") && rule == OnlyNulls::empty)
        rule = OnlyNulls::null;
    if (rule == OnlyNulls::null && !has_nullable_value)
        rule = OnlyNulls::empty;
    // Several arguments bring the leading byte even where one does not, unless the function skips NULLs by itself.
    if (rule == OnlyNulls::empty && has_several_values)
        rule = OnlyNulls::marked_empty;
    if (name.text() == "intervalLengthSum")
        rule = OnlyNulls::empty;
    return skipping_nulls(std::move(inner), rule, has_condition);
}

OwnedFunction build_function(const FunctionName& name, AggregateRequest call) {
    call.name = name.text();
    for (TypePtr& type : call.arguments)
        type = without_low_cardinality(type);
    if (std::ranges::any_of(call.arguments, [](const TypePtr& type) { return bare_type(type)->id == TypeId::Nothing; }))
        throw call.unsupported();
    if (std::ranges::any_of(call.arguments, [](const TypePtr& type) { return is_nullable(*type); }) &&
        !takes_nulls(name))
        return build_skipping_nulls(name, std::move(call));
    if (!name.suffixes.empty())
        return build_combinator(name, std::move(call));
    // sumMap, minMap and maxMap are functions of their own for arrays, and the combinator for a Map.
    if (name.base.ends_with("Map") && call.arguments.size() == 1 && call.arguments[0]->id == TypeId::Map)
        return build_over_map(FunctionName(name.base.substr(0, name.base.size() - 3)), std::move(call));
    return name.entry->make(call);
}

} // namespace

AggregateFunctionPtr AggregateFunction::resolve(const AggregateSignature& signature) {
    const FunctionName name(signature.function);
    if (name.entry == nullptr)
        throw Error::refused("the aggregate function " + signature.function + " is not supported");
    OwnedFunction function =
        build_function(name, {{}, signature.parameters, signature.arguments, signature.version.value_or(0)});
    function->state_type_ =
        aggregate_function_type({name.text(), signature.parameters, signature.arguments, function->traits_.version});
    return function;
}

AggregateFunctionPtr AggregateFunction::resolve_call(const AggregateSignature& signature) {
    AggregateSignature latest = signature;
    latest.version = 1;
    return resolve(latest);
}

bool is_aggregate_name(std::string_view name) {
    const FunctionName parsed(name);
    const auto extends = [&](std::string_view start) {
        return equal_ignoring_case(name.substr(0, start.size()), start);
    };
    return parsed.entry != nullptr || std::ranges::any_of(unsupported_aggregates, extends) ||
           (parsed.base.starts_with("timeSeries") && parsed.base.find("ToGrid") != std::string::npos);
}

std::optional<std::string> canonical_aggregate_name(std::string_view name) {
    if (FunctionName(name).entry == nullptr)
        return std::nullopt;
    return std::string(unalias_any_case(name));
}

} // namespace parts
