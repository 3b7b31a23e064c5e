// An AggregateFunction type on the first line, then states back to back.

#include "formats/column/aggregate/aggregate_function.h"
#include "tests/fuzz/target.h"

void parts::fuzz(std::string_view input) {
    const TypePtr type = parse_type(take_line(input));
    if (type->id != TypeId::AggregateFunction)
        return;
    const AggregateFunctionPtr function = AggregateFunction::resolve(*type->aggregate);
    Column stored(type);
    ByteReader in(input);
    while (stored.size() < 3 && !in.at_end()) {
        in.record(stored.data, [&] { function->skip_state(in); });
        stored.offsets.push_back(stored.data.size());
    }

    const std::unique_ptr<AggregateStates> states = function->create_states();
    states->resize(1);
    states->merge(stored, std::vector<uint32_t>(stored.size()));
    Column merged(type);
    states->write(merged);
    ByteReader written(merged.bytes_at(0));
    function->skip_state(written);
    require(written.at_end());

    Column result(function->result_type());
    states->finalize(result);
}
