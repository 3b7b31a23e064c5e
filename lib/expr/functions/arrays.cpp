#include "lib/expr/cast.h"
#include "lib/expr/functions/families.h"

#include <algorithm>
#include <numeric>

namespace parts {
namespace {

BoundFunction bind_array(const Call& call) {
    const TypePtr item = common_type(call.types);
    call.require(item != nullptr);
    return {array_type(item), [item, context = call.context](const Operands& in) {
                Column all(item);
                for (const Operand& operand : in)
                    all.append(cast_column(*operand.full(), item, context));
                RowList order;
                Buffer<uint64_t> offsets;
                offsets.push_back(0);
                for (size_t i = 0; i < in.rows; ++i) {
                    for (size_t argument = 0; argument < in.size(); ++argument)
                        order.push_back(static_cast<uint32_t>(argument * in.rows + i));
                    offsets.push_back(order.size());
                }
                return make_array(std::move(offsets), take(all, order));
            }};
}

/// Row i is `items[position(i)]`, or the default where there is no position.
Column pick_items(const Column& items, size_t rows, const std::function<std::optional<size_t>(size_t)>& position) {
    RowList found;
    RowList sources;
    for (uint32_t i = 0; i < rows; ++i) {
        if (const auto item = position(i)) {
            found.push_back(i);
            sources.push_back(static_cast<uint32_t>(*item));
        }
    }
    return scatter(take(items, sources), found, rows);
}

using ItemFinder = std::function<Integers(const Operand& list, const Column& items, const Operand& wanted)>;

/// For each row: the position, from 1, of the first item that equals the wanted value (NULL equals NULL), or 0.
ItemFinder item_finder(const Call& call, const TypePtr& item_type) {
    const TypePtr bare_item = bare_type(item_type);
    const bool as_item = (bare_item->is_enum() || bare_item->id == TypeId::FixedString) && call[1].is_string();
    const TypePtr common = as_item ? item_type : common_type({item_type, call.types[1]});
    call.require(common && !is_semi_structured(*common) &&
                 !(bare_item->is_string() && bare_type(call.types[1])->is_enum()));
    return [common, context = call.context](const Operand& list, const Column& items, const Operand& wanted) {
        const Column converted = items.type->name == common->name ? Column() : cast_column(items, common, context);
        const Column& haystack = converted.type ? converted : items;
        const Column needles = cast_column(*wanted.column, common, context);
        Integers positions;
        positions.append_zeros(list.rows);
        for (size_t i = 0; i < list.rows; ++i)
            for (size_t item = list.begin(i); item < list.end(i) && positions[i] == 0; ++item)
                if (compare_rows(haystack, item, needles, wanted.row(i)) == 0)
                    positions[i] = static_cast<int64_t>(item - list.begin(i) + 1);
        return positions;
    };
}

BoundFunction bind_map_element(const Call& call) {
    const Type& entry = *call[0].inner();
    return {entry.children[1], [find = item_finder(call, entry.children[0])](const Operands& in) {
                const Integers positions = find(in[0], in[0].items().children[0], in[1]);
                return pick_items(in[0].items().children[1], in.rows, [&](size_t i) -> std::optional<size_t> {
                    return positions[i] == 0 ? std::nullopt
                                             : std::optional(in[0].begin(i) + static_cast<size_t>(positions[i]) - 1);
                });
            }};
}

BoundFunction bind_array_element(const Call& call) {
    if (call[0].id == TypeId::Map)
        return bind_map_element(call);
    call.require(call[0].id == TypeId::Array);
    call.require_integers(1);
    return {call[0].inner(), [](const Operands& in) {
                return pick_items(in[0].items(), in.rows, [&](size_t i) -> std::optional<size_t> {
                    const int64_t index = count_at(in[1], i);
                    const size_t size = in[0].end(i) - in[0].begin(i);
                    const size_t position = static_cast<size_t>(index) + (index < 0 ? size : ~size_t{0});
                    return position < size ? std::optional(in[0].begin(i) + position) : std::nullopt;
                });
            }};
}

BoundFunction bind_index_of(const Call& call) {
    call.require(call[0].id == TypeId::Array);
    return {count_type(), [find = item_finder(call, call[0].inner())](const Operands& in) {
                return from_integers(find(in[0], in[0].items(), in[1]), count_type());
            }};
}

BoundFunction bind_has(const Call& call) {
    return bind_formula(call[0].id == TypeId::Map ? "indexOf(mapKeys(_1), _2) != 0" : "indexOf(_1, _2) != 0", call);
}

Binder rearranging(ItemChoice choose) {
    return [choose = std::move(choose)](const Call& call) {
        call.require(call[0].id == TypeId::Array);
        call.require_integers(1);
        return choose_items(call.types[0], 0, choose);
    };
}

void keep_slice(const Operands& in, size_t i, RowList& items) {
    const auto [begin, end] = slice_bounds(items.size(), in, i);
    std::iota(items.begin(), items.begin() + (end - begin), static_cast<uint32_t>(in[0].begin(i) + begin));
    items.resize(end - begin);
}

/// The first of each run of equal items.
void keep_changes(const Operands& in, size_t /*row*/, RowList& items) {
    const Column& values = in[0].items();
    const auto repeats =
        std::ranges::unique(items, [&](uint32_t a, uint32_t b) { return compare_rows(values, a, values, b) == 0; });
    items.resize(items.size() - repeats.size());
}

void keep_distinct(const Operands& in, size_t row, RowList& items) {
    const Column& values = in[0].items();
    std::ranges::stable_sort(items, [&](uint32_t a, uint32_t b) { return compare_rows(values, a, values, b) < 0; });
    keep_changes(in, row, items);
    std::ranges::sort(items);
}

BoundFunction bind_distinct(const Call& call) {
    call.require(call[0].id == TypeId::Array);
    if (call[0].inner()->id != TypeId::Nullable)
        return choose_items(call.types[0], 0, keep_distinct);
    return bind_formula(
        "arrayDistinct(arrayMap(item -> assumeNotNull(item), arrayFilter(item -> isNotNull(item), _1)))", call);
}

BoundFunction bind_flatten(const Call& call) {
    call.require(call[0].id == TypeId::Array);
    TypePtr type = call.types[0];
    while (type->inner()->id == TypeId::Array)
        type = type->inner();
    return {type, [](const Operands& in) {
                Column out = *in[0].full();
                while (out.children.front().type->id == TypeId::Array) {
                    Column inner = std::move(out.children.front());
                    for (uint64_t& offset : out.offsets)
                        offset = inner.offsets[offset];
                    out = make_array(std::move(out.offsets), std::move(inner.children.front()));
                }
                return out;
            }};
}

BoundFunction bind_range(const Call& call) {
    call.require_integers(0);
    const TypePtr item = common_type(call.types);
    call.require(item != nullptr);
    return array_function(item, [item](const Operands& in, size_t i, Column& items) {
        const int64_t end = count_at(in[in.size() > 1 ? 1 : 0], i);
        const int64_t step = in.size() > 2 ? count_at(in[2], i) : 1;
        if (step == 0)
            throw Error::usage("the step of a range is zero");
        for (__int128_t value = in.size() > 1 ? count_at(in[0], i) : 0; step > 0 ? value < end : value > end;
             value += step) {
            check_value_size(items.size());
            items.data.append(reinterpret_cast<const char*>(&value), item->width);
        }
    });
}

BoundFunction bind_zip(const Call& call) {
    std::string items;
    std::string arrays;
    for (size_t i = 1; i <= call.size(); ++i) {
        items += (i == 1 ? "item" : ", item") + std::to_string(i);
        arrays += ", _" + std::to_string(i);
    }
    return bind_formula("arrayMap((" + items + ") -> tuple(" + items + ")" + arrays + ")", call);
}

/// ClickHouse's answer for NULL items depends on the values that lie under them.
Binder without_null_items(std::string sql) {
    return [sql = std::move(sql)](const Call& call) {
        call.require(!contains_type(call[0], TypeId::Nullable) && !contains_type(call[1], TypeId::Nullable));
        return bind_formula(sql, call);
    };
}

} // namespace

BoundFunction choose_items(const TypePtr& type, size_t source, ItemChoice choose) {
    return {type, [type, source, choose = std::move(choose)](const Operands& in) {
                const Operand& list = in[source];
                Column out(type);
                RowList chosen;
                RowList items;
                for (size_t i = 0; i < in.rows; ++i) {
                    items.resize(list.end(i) - list.begin(i));
                    std::iota(items.begin(), items.end(), static_cast<uint32_t>(list.begin(i)));
                    choose(in, i, items);
                    chosen.append(items.data(), items.size());
                    out.offsets.push_back(chosen.size());
                }
                out.children.front() = take(list.items(), chosen);
                return out;
            }};
}

BoundFunction bind_array_concat(const Call& call) {
    const TypePtr type = common_type(call.types);
    call.require(type && type->id == TypeId::Array);
    return {type, [type, context = call.context](Operands in) {
                for (Operand& operand : in)
                    operand = operand.with(cast_column(*operand.column, type, context));
                Column out(type);
                for (size_t i = 0; i < in.rows; ++i) {
                    for (const Operand& operand : in)
                        out.children.front().append(operand.items(), operand.begin(i), operand.end(i));
                    out.offsets.push_back(out.children.front().size());
                }
                return out;
            }};
}

Functions array_functions() {
    Functions functions{
        {"array", 0, any_number, bind_array, sees_nulls | sees_low_cardinality},
        {"arrayElement", 2, 2, bind_array_element},
        {"indexOf", 2, 2, bind_index_of, sees_nulls | plain_result},
        {"has", 2, 2, bind_has, sees_nulls | plain_result},
        {"hasAny", 2, 2, without_null_items("arrayExists(item -> has(_2, item), _1)")},
        {"hasAll", 2, 2, without_null_items("arrayAll(item -> has(_1, item), _2)")},
        {"countEqual", 2, 2, formula("toUInt64(arrayCount(item -> has([item], _2), _1))"), sees_nulls | plain_result},
        {"arrayConcat", 1, any_number, bind_array_concat},
        {"arrayPushBack", 2, 2, formula("arrayConcat(_1, [_2])"), sees_nulls},
        {"arrayPushFront", 2, 2, formula("arrayConcat([_2], _1)"), sees_nulls},
        {"arrayPopBack", 1, 1, formula("arraySlice(_1, 1, -1)")},
        {"arrayPopFront", 1, 1, formula("arraySlice(_1, 2)")},
        {"arraySlice", 2, 3, rearranging(keep_slice)},
        {"arrayReverse", 1, 1,
         injective(rearranging([](const Operands&, size_t, RowList& items) { std::ranges::reverse(items); }))},
        {"arrayDistinct", 1, 1, bind_distinct},
        {"arrayCompact", 1, 1, rearranging(keep_changes)},
        {"arrayUniq", 1, 1, formula("toUInt32(length(arrayDistinct(arrayMap(item -> tuple(item), _1))))")},
        {"arrayFlatten", 1, 1, bind_flatten, 0, {"flatten"}},
        {"arrayEnumerate", 1, 1, formula("range(1, toUInt32(length(_1) + 1))")},
        {"arrayZip", 1, any_number, bind_zip},
        {"range", 1, 3, bind_range},
    };
    for (const std::string name : {"UInt8", "UInt16", "UInt32", "UInt64", "Int8", "Int16", "Int32", "Int64", "Float32",
                                   "Float64", "Date", "DateTime", "String"})
        functions.push_back({"emptyArray" + name, 0, 0, formula("CAST([], 'Array(" + name + ")')")});
    return functions;
}

} // namespace parts
