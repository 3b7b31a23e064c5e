#include "lib/advise/storage/smaller_type.h"

#include "lib/advise/storage/codec_candidates.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts {
namespace {

/// low_cardinality_max_dictionary_size: with more, a part needs several dictionaries.
constexpr size_t most_dictionary_keys = 8192;
/// The values may use no more than this part of a narrower type's range.
constexpr uint64_t least_headroom = 2;

const Column& leaf_values(const Column& column) {
    const TypeId id = column.type->id;
    return id == TypeId::Array || id == TypeId::Nullable ? leaf_values(column.children.front()) : column;
}

TypePtr with_integer(const TypePtr& type, const TypePtr& integer) {
    if (type->id == TypeId::Array)
        return array_type(with_integer(type->inner(), integer));
    return type->id == TypeId::Nullable ? nullable_type(integer) : integer;
}

TypePtr with_dictionary(const TypePtr& type) {
    return type->id == TypeId::Array ? array_type(with_dictionary(type->inner())) : low_cardinality_type(type);
}

Column wrapped_strings(const TypePtr& type, const Column& strings) {
    if (type->id != TypeId::Array && type->id != TypeId::Nullable)
        return strings;
    Column wrapped(type);
    wrapped.children.front() = wrapped_strings(type->inner(), strings);
    if (type->id == TypeId::Array)
        wrapped.offsets.push_back(wrapped.children.front().size());
    else
        std::ranges::fill(wrapped.extend<uint8_t>(strings.size()), 0);
    return wrapped;
}

uint64_t greatest_of(const Type& integer) {
    return UINT64_MAX >> (64 - 8 * integer.width + (integer.is_signed_integer() ? 1 : 0));
}

template <class T>
void widen_range(const Column& leaf, int64_t& least, uint64_t& greatest) {
    if (leaf.data.empty())
        return;
    const auto [low, high] = std::ranges::minmax(leaf.values<T>());
    if constexpr (std::is_signed_v<T>)
        least = std::min<int64_t>(least, low);
    greatest = std::max<uint64_t>(greatest, std::max<T>(high, 0));
}

} // namespace

std::set<std::string> columns_with_fixed_types(const TableDefinition& table) {
    std::set<std::string> fixed{table.engine.sign, table.engine.version, table.engine.is_deleted};
    const auto add_inputs = [&](const std::vector<NameAndType>& columns) {
        for (const NameAndType& column : columns)
            fixed.insert(column.name);
    };
    const auto add_mentioned = [&](const AstPtr& expression) {
        for (const std::string& name : expression ? identifiers_in(*expression) : std::vector<std::string>())
            fixed.insert({name, name.substr(0, name.rfind('.'))});
    };
    bool fixes_all = table.engine.kind == Engine::graphite;
    add_inputs(table.sorting_key.columns);
    add_inputs(table.partition_key.columns);
    for (const SkipIndexDefinition& index : table.indexes)
        add_inputs(index.key.columns);
    for (const ProjectionDefinition& projection : table.projections) {
        add_inputs(projection.parent_columns);
        fixes_all = fixes_all || projection.obstacle;
    }
    for (const TtlClause& rule : table.syntax.ttl) {
        add_mentioned(rule.expression);
        add_mentioned(rule.where);
        fixes_all = fixes_all || rule.action == TtlAction::group_by;
    }
    for (const ConstraintClause& constraint : table.syntax.constraints)
        add_mentioned(constraint.expression);
    for (const ColumnClause& column : table.syntax.columns) {
        add_mentioned(column.default_expression);
        add_mentioned(column.ttl);
        if (column.ttl || !column.statistics.empty())
            fixed.insert(column.name);
    }
    for (const ColumnDefinition& column : table.columns) {
        // Sums and defaults are values that no part holds yet.
        const bool may_grow = table.engine.kind == Engine::summing || column.default_expression;
        if (fixes_all || (may_grow && leaf_type(*column.type).is_integer()))
            fixed.insert(column.name);
    }
    return fixed;
}

void SmallerType::add(const Column& values) {
    const Column& leaf = leaf_values(values);
    switch (leaf.type->id) {
    case TypeId::UInt16: return widen_range<uint16_t>(leaf, least_, greatest_);
    case TypeId::UInt32: return widen_range<uint32_t>(leaf, least_, greatest_);
    case TypeId::UInt64: return widen_range<uint64_t>(leaf, least_, greatest_);
    case TypeId::Int16: return widen_range<int16_t>(leaf, least_, greatest_);
    case TypeId::Int32: return widen_range<int32_t>(leaf, least_, greatest_);
    case TypeId::Int64: return widen_range<int64_t>(leaf, least_, greatest_);
    case TypeId::String:
        for (size_t row = 0, rows = leaf.size(); row < rows && !is_ruled_out_; ++row)
            is_ruled_out_ = strings_.insert(leaf.bytes_at(row)) >= most_dictionary_keys;
        return;
    default: is_ruled_out_ = true;
    }
}

TypePtr SmallerType::narrowest_integer() const {
    const Type& leaf = leaf_type(*type_);
    const uint64_t magnitude = std::max(greatest_, 0 - static_cast<uint64_t>(least_));
    for (const TypeId id : leaf.is_signed_integer() ? std::array{TypeId::Int8, TypeId::Int16, TypeId::Int32}
                                                    : std::array{TypeId::UInt8, TypeId::UInt16, TypeId::UInt32}) {
        TypePtr integer = simple_type(id);
        if (integer->width < leaf.width && magnitude <= greatest_of(*integer) / least_headroom)
            return integer;
    }
    return nullptr;
}

TypePtr SmallerType::found() const {
    // An alias such as SimpleAggregateFunction would be lost.
    if (is_ruled_out_ || type_->aggregate || leaf_type(*type_).aggregate)
        return nullptr;
    if (leaf_type(*type_).id == TypeId::String)
        return with_dictionary(type_);
    const TypePtr integer = narrowest_integer();
    return integer ? with_integer(type_, integer) : nullptr;
}

Column SmallerType::distinct_strings() const {
    return leaf_type(*type_).id == TypeId::String ? wrapped_strings(type_, strings_.column()) : Column(type_);
}

std::string SmallerType::room() const {
    if (leaf_type(*type_).id == TypeId::String)
        return fmt::format("It has {}. A dictionary holds {}; more would only cost space.",
                           counted(strings_.size(), "distinct value"), format_count(most_dictionary_keys));
    const TypePtr integer = narrowest_integer();
    const uint64_t below = 0 - static_cast<uint64_t>(least_);
    return fmt::format("All values lie within {}{} and {}, and {} has room up to {}. INSERT would wrap a larger one "
                       "around, with no error.",
                       below != 0 ? "-" : "", format_count(below), format_count(greatest_), integer->name,
                       format_count(greatest_of(*integer)));
}

} // namespace parts
