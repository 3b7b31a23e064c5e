#include "lib/expr/functions/families.h"
#include "lib/expr/wide_numbers.h"

#include <algorithm>

// Functions that take a lambda. Their first argument is the Array of its results, and the second what it ran over.
// Without a lambda, the one array is both.

namespace parts {
namespace {

/// Which argument holds the items. Requires it to be of the type `container`.
size_t source_argument(const Call& call, TypeId container = TypeId::Array) {
    const size_t source = call.size() > 1 ? 1 : 0;
    call.require(call[0].id == TypeId::Array && call[source].id == container);
    return source;
}

/// Where an item of row i of the source has its result. They differ if the source is a constant.
size_t result_of(const Operands& in, size_t source, size_t i, size_t item) {
    return item - in[source].begin(i) + in[0].begin(i);
}

BoundFunction bind_array_map(const Call& call) {
    source_argument(call, call[1].id);
    return {call.types[0], [](const Operands& in) { return *in[0].full(); }};
}

/// Replaces the results by bytes that say which are true.
BoundFunction on_truth(BoundFunction function) {
    function.kernel = [kernel = std::move(function.kernel)](Operands in) {
        const Buffer<uint8_t> truth = true_rows(in[0].items());
        in[0] = in[0].with(make_array(
            in[0].column->offsets, generate_integers(truth.size(), flag_type(), [&](size_t i) { return truth[i]; })));
        return kernel(in);
    };
    return function;
}

Binder filter_of(TypeId container) {
    return [container](const Call& call) {
        const size_t source = source_argument(call, container);
        return on_truth(
            choose_items(call.types[source], source, [source](const Operands& in, size_t i, RowList& items) {
                const auto rejected = std::ranges::remove_if(
                    items, [&](uint32_t item) { return in[0].items().data[result_of(in, source, i, item)] == 0; });
                items.resize(items.size() - rejected.size());
            }));
    };
}

/// `summarize` gets a byte for each item of the row, 1 where the result is true.
Binder truth_summary(TypeId result, size_t (*summarize)(std::string_view truth), TypeId container = TypeId::Array) {
    return [=](const Call& call) {
        source_argument(call, container);
        return on_truth(integer_function(simple_type(result), [summarize](const Operands& in, size_t i) {
            return summarize(view(in[0].items().data).substr(in[0].begin(i), in[0].end(i) - in[0].begin(i)));
        }));
    };
}

size_t any_true(std::string_view truth) {
    return truth.find('\1') != std::string_view::npos ? 1 : 0;
}

size_t all_true(std::string_view truth) {
    return truth.find('\0') == std::string_view::npos ? 1 : 0;
}

/// NULL and NaN come last in both directions.
Binder sorter(int direction) {
    return [direction](const Call& call) {
        const size_t source = source_argument(call);
        const Type& key = *call[0].inner();
        call.require(direction > 0 ||
                     (!contains_type(key, TypeId::Nullable) && key.children.empty() && !key.is_float()));
        return choose_items(call.types[source], source, [=](const Operands& in, size_t i, RowList& items) {
            std::ranges::stable_sort(items, [&](uint32_t a, uint32_t b) {
                return direction * compare_rows(in[0].items(), result_of(in, source, i, a), in[0].items(),
                                                result_of(in, source, i, b)) <
                       0;
            });
        });
    };
}

Column sum_decimals(const Operand& arrays, const TypePtr& type) {
    Column sums(type);
    for (size_t i = 0; i < arrays.rows; ++i) {
        Column sum = default_values(type, 1);
        for (size_t item = arrays.begin(i); item < arrays.end(i); ++item)
            sum = wide_arithmetic(Arithmetic::plus, Operand::over(sum),
                                  Operand::of(slice(arrays.items(), item, item + 1)), type);
        sums.append(sum);
    }
    return sums;
}

BoundFunction bind_array_sum(const Call& call) {
    source_argument(call);
    const Type& item = *call[0].inner();
    if (item.id == TypeId::Decimal) {
        const TypePtr type = decimal_of_width(std::max<size_t>(item.width, 16), item.scale);
        return {type, [type](const Operands& in) { return sum_decimals(in[0], type); }};
    }
    call.require(is_native_number(item));
    const TypePtr type = item.is_float() ? double_type() : integer_type(item.stored_signed(), 8);
    return {type, [type](const Operands& in) {
                Column out(type);
                const auto add_up = [&](const auto& items, auto zero) {
                    for (size_t i = 0; i < in.rows; ++i) {
                        auto sum = zero;
                        for (size_t item = in[0].begin(i); item < in[0].end(i); ++item)
                            sum += items[item];
                        put(out.data, sum);
                    }
                };
                const Operand items = Operand::over(in[0].items());
                type->is_float() ? add_up(doubles(items), 0.0) : add_up(integers(items), uint64_t{0});
                return out;
            }};
}

BoundFunction bind_array_max(const Call& call) {
    source_argument(call);
    call.require(call[0].inner()->children.empty());
    return bind_formula(call[0].inner()->is_float()
                            ? "CAST(-arraySort(arrayMap(item -> -item, _1))[1] + 0, toTypeName(_1[1]))"
                            : "arraySort(_1)[-1]",
                        call);
}

BoundFunction bind_map_sort(const Call& call) {
    call.require(call[0].id == TypeId::Map);
    return choose_items(call.types[0], 0, [](const Operands& in, size_t, RowList& items) {
        const Column& keys = in[0].items().children.front();
        std::ranges::stable_sort(items, [&](uint32_t a, uint32_t b) { return compare_rows(keys, a, keys, b) < 0; });
    });
}

} // namespace

Functions lambda_functions() {
    const auto row = [](std::string name, size_t fewest, Binder bind) {
        return Function{std::move(name), fewest, any_number, std::move(bind), takes_lambda};
    };
    using Truth = std::string_view;
    return {
        row("arrayMap", 2, bind_array_map),
        row("arrayFilter", 2, filter_of(TypeId::Array)),
        row("arrayExists", 1, truth_summary(TypeId::UInt8, any_true)),
        row("arrayAll", 1, truth_summary(TypeId::UInt8, all_true)),
        row("arrayCount", 1,
            truth_summary(TypeId::UInt32,
                          [](Truth truth) { return static_cast<size_t>(std::ranges::count(truth, 1)); })),
        row("arrayFirstIndex", 2, truth_summary(TypeId::UInt32, [](Truth truth) { return truth.find('\1') + 1; })),
        row("arrayLastIndex", 2, truth_summary(TypeId::UInt32, [](Truth truth) { return truth.rfind('\1') + 1; })),
        row("arrayFirst", 2, formula("arrayFilter(_1, _2)[1]")),
        row("arrayLast", 2, formula("arrayFilter(_1, _2)[-1]")),
        row("arraySort", 1, sorter(1)),
        row("arrayReverseSort", 1, sorter(-1)),
        row("arraySum", 1, bind_array_sum),
        row("arrayAvg", 1, formula("if(empty(_1), 0, arraySum(_1) / length(_1))")),
        row("arrayMin", 1, formula("arraySort(_1)[1]")),
        row("arrayMax", 1, bind_array_max),
        {"mapFilter", 2, 2, filter_of(TypeId::Map), takes_lambda | sees_low_cardinality},
        {"mapSort", 1, 1, bind_map_sort, sees_low_cardinality},
        row("mapExists", 2, truth_summary(TypeId::UInt8, any_true, TypeId::Map)),
        row("mapAll", 2, truth_summary(TypeId::UInt8, all_true, TypeId::Map)),
        row("mapApply", 2, formula("mapFromArrays(tupleElement(_1, 1), tupleElement(_1, 2))")),
    };
}

} // namespace parts
