#include "formats/column/aggregate/aggregate_function.h"

#include "formats/column/aggregate/states.h"
#include "formats/column/encodings/row_binary.h"

#include <algorithm>
#include <mutex>
#include <unordered_map>

namespace parts {

void AggregateStates::add(Arguments arguments, Groups groups) {
    std::vector<Column> expanded(arguments.size());
    std::vector<const Column*> plain(arguments.begin(), arguments.end());
    for (size_t i = 0; i < plain.size(); ++i) {
        if (contains_type(*plain[i]->type, TypeId::LowCardinality)) {
            expanded[i] = without_low_cardinality(*plain[i]);
            plain[i] = &expanded[i];
        }
    }
    add_plain(plain, groups);
}

void AggregateStates::merge(const Column& stored, Groups groups, size_t first_row) {
    for (size_t i = 0; i < groups.size(); ++i) {
        ByteReader in(stored.bytes_at(first_row + i));
        merge_state(groups[i], in);
    }
}

void AggregateStates::write(Column& out) {
    for (uint32_t group = 0; group < size(); ++group) {
        write_state(group, out.data);
        out.offsets.push_back(out.data.size());
    }
}

void AggregateStates::finalize(Column& out) {
    Bytes value;
    for (uint32_t group = 0; group < size(); ++group) {
        value.clear();
        write_result(group, value);
        ByteReader in(view(value));
        read_value(in, out);
    }
}

TypePtr AggregateFunction::result_type() const {
    if (!traits_.result)
        throw Error::refused("the states of " + state_type_->name + " can be merged, but not turned into a result");
    return traits_.result;
}

void AggregateFunction::write_empty_state(Bytes& out) const {
    const std::unique_ptr<AggregateStates> states = create_states();
    states->resize(1);
    states->write_state(0, out);
}

Likeness AggregateFunction::compare_states(std::string_view a, std::string_view b) const {
    if (a == b)
        return Likeness::same;
    if (!traits_.ignores_order)
        return Likeness::unknown;
    const auto canonical = [this](std::string_view stored) {
        const std::unique_ptr<AggregateStates> states = create_states();
        states->resize(1);
        ByteReader in(stored);
        states->merge_state(0, in);
        Bytes out;
        states->write_canonical(0, out);
        return out;
    };
    return view(canonical(a)) == view(canonical(b)) ? Likeness::same : Likeness::different;
}

const AggregateFunction& function_of(const Type& type) {
    // Functions are never dropped, so that a reference may pass to another thread and outlive this one.
    static std::mutex resolving;
    static std::unordered_map<std::string, AggregateFunctionPtr> resolved;
    const std::lock_guard lock(resolving);
    AggregateFunctionPtr& function = resolved[type.name];
    if (!function)
        function = AggregateFunction::resolve(type.aggregate.value());
    return *function;
}

StateSkipper state_skipper(const Type& type) {
    return [&function = function_of(type)](ByteReader& in) { function.skip_state(in); };
}

void write_empty_state(const Type& type, Bytes& out) {
    function_of(type).write_empty_state(out);
}

} // namespace parts
