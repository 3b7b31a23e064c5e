#include "formats/column/aggregate/family.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace parts {

Error AggregateRequest::unsupported() const {
    std::string types;
    for (const TypePtr& type : arguments)
        types += (types.empty() ? "" : ", ") + type->name;
    return Error::refused("the aggregate function " + name + " is not supported for (" + types + ")");
}

void AggregateRequest::require(size_t count, bool (*test)(const Type&)) const {
    if (arguments.size() != count ||
        (test != nullptr && !std::ranges::all_of(arguments, [test](const TypePtr& type) { return test(*type); })))
        throw unsupported();
}

std::optional<uint64_t> AggregateRequest::number(size_t position, uint64_t low, uint64_t high) const {
    if (position >= parameters.size())
        return std::nullopt;
    const std::string& text = parameters[position];
    uint64_t value = 0;
    const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (problem != std::errc{} || end != text.data() + text.size() || value < low || value > high)
        throw Error::refused("the aggregate function " + name + " is not supported with the parameter " + text);
    return value;
}

Error cannot_finalize() {
    return Error::refused("the result of this aggregate function cannot be computed");
}

Error bad_state(const ByteReader& in) {
    return in.damaged("an aggregate state is malformed");
}

AggregateFunction::Traits quantile_traits(const AggregateRequest& call, bool ignores_order) {
    return {.ignores_order = ignores_order,
            .only_nulls = call.name.starts_with("quantiles") ? OnlyNulls::marked_empty : OnlyNulls::null};
}

const TypePtr& quantile_value_type(const AggregateRequest& call) {
    const bool weighted = call.name.find("Weighted") != std::string::npos;
    call.require(weighted ? 2 : 1, [](const Type& type) {
        return type.is_number() || type.id == TypeId::Date || type.id == TypeId::DateTime ||
               type.id == TypeId::DateTime64;
    });
    if (weighted && !call.arguments[1]->is_integer())
        throw call.unsupported();
    return call.arguments[0];
}

WeightedRows::WeightedRows(Arguments arguments) : values(*arguments[0]) {
    if (arguments.size() > 1)
        weights = load_numbers<uint64_t>(*arguments[1]);
    else
        std::fill_n(weights.extend(values.size()), values.size(), 1);
    for (size_t row = 0; row < weights.size() && values.type->is_float(); ++row)
        if (std::isnan(load_double(*values.type, values.bytes_at(row))))
            weights[row] = 0;
}

} // namespace parts
