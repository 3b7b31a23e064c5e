#include "formats/column/aggregate/aggregate_function.h"
#include "formats/column/encodings/row_binary.h"

#include <doctest/doctest.h>

#include <numeric>

namespace parts {
namespace {

/// Three rows of arguments in RowBinary form, and the state that ClickHouse 26.7 builds from them, both in hex.
struct StateCase {
    const char* type;
    const char* rows;
    const char* state;
};

const StateCase state_cases[] = {
    {"AggregateFunction(count, Nullable(UInt8))", "0100020003", "02"},
    {"AggregateFunction(sum, Int8)", "FFFEFD", "FAFFFFFFFFFFFFFF"},
    {"AggregateFunction(sum, Decimal(9, 1))", "0A000000140000001E000000", "3C000000000000000000000000000000"},
    {"AggregateFunction(avg, Nullable(UInt8))", "0100020003", "01050000000000000002"},
    {"AggregateFunction(min, String)", "013101320133", "020000003100"},
    {"AggregateFunction(argMax, String, UInt8)", "013101013200013301", "0200000031000101"},
    {"AggregateFunction(anyLast, Array(UInt8))", "010101020103", "010103"},
    {"AggregateFunction(groupBitAnd, UInt16)", "050006000700", "0400"},
    {"AggregateFunction(varPop, Float32)", "0000803F0000004000004040", "000040400000C04000006041"},
    {"AggregateFunction(uniq, String)", "013701370137", "0001A0AD92B2"},
    {"AggregateFunction(uniqExact, UInt8)", "000000", "0100"},
    {"AggregateFunction(uniqCombined, Int16)", "F9FFF9FFF9FF", "0101FE8EFDF5"},
    {"AggregateFunction(uniqHLL12, UInt8)", "000000", "000100"},
    {"AggregateFunction(groupArray, String)", "013101320133", "03013101320133"},
    {"AggregateFunction(groupUniqArray, UInt8)", "010203", "03020103"},
    {"AggregateFunction(groupBitmap, UInt8)", "010203", "0003010203"},
    {"AggregateFunction(1, sumMap, Array(UInt8), Array(UInt8))", "010101010100010201010103",
     "02000200000000000000010400000000000000"},
    {"AggregateFunction(maxMap, Map(String, UInt8))", "01016B0101016B0201016B03", "01016B0103"},
    {"AggregateFunction(quantile, UInt8)", "010203",
     "002000000000000003000000000000001C36333634313336323233383436373933303035203020313233343539010203"},
    {"AggregateFunction(quantileExact, UInt8)", "010203", "03010203"},
    {"AggregateFunction(quantileTiming, UInt8)", "010203", "010300010002000300"},
    {"AggregateFunction(quantileTDigest, UInt8)", "010203", "030000803F0000803F000000400000803F000040400000803F"},
    {"AggregateFunction(sumIf, UInt8, UInt8)", "010002010301", "0500000000000000"},
    {"AggregateFunction(sumOrNull, Nullable(UInt8))", "0100020003", "050000000000000001"},
    {"AggregateFunction(sumArray, Array(UInt8))", "020101020202020303", "0C00000000000000"},
};

std::string from_hex(const std::string& hex) {
    std::string bytes;
    for (size_t at = 0; at < hex.size(); at += 2)
        bytes += static_cast<char>(std::stoi(hex.substr(at, 2), nullptr, 16));
    return bytes;
}

/// The states of `type` over columns of arguments, one for each group.
Column states_of(const TypePtr& type, const std::vector<Column>& columns, const std::vector<uint32_t>& groups) {
    std::vector<const Column*> arguments;
    arguments.reserve(columns.size());
    for (const Column& column : columns)
        arguments.push_back(&column);
    const std::unique_ptr<AggregateStates> states = function_of(*type).create_states();
    states->resize(groups.back() + 1);
    states->add(arguments, groups);
    Column written(type);
    states->write(written);
    return written;
}

Column merged_state(const Column& stored) {
    const std::unique_ptr<AggregateStates> states = function_of(*stored.type).create_states();
    states->resize(1);
    states->merge(stored, std::vector<uint32_t>(stored.size()));
    Column written(stored.type);
    states->write(written);
    return written;
}

std::vector<Column> arguments_of(const Type& type, const std::string& rows) {
    const std::vector<TypePtr> types = type.aggregate.value().arguments;
    std::vector<Column> columns(types.begin(), types.end());
    for (ByteReader in(rows); !in.at_end();)
        for (Column& column : columns)
            read_value(in, column);
    return columns;
}

} // namespace

TEST_CASE("states are ClickHouse's, whether rows are added together or merged one by one") {
    for (const StateCase& c : state_cases) {
        INFO(std::string(c.type));
        const TypePtr type = parse_type(c.type);
        const std::vector<Column> columns = arguments_of(*type, from_hex(c.rows));
        const std::vector<uint32_t> together{0, 0, 0};
        const Column merged = merged_state(states_of(type, columns, {0, 1, 2}));
        CHECK(std::string(view(states_of(type, columns, together).data)) == from_hex(c.state));
        CHECK(std::string(view(merged.data)) == from_hex(c.state));
    }
}

TEST_CASE("skipping takes exactly one state, and a state cut short is damage") {
    for (const StateCase& c : state_cases) {
        INFO(std::string(c.type));
        const AggregateFunction& function = function_of(*parse_type(c.type));
        const std::string state = from_hex(c.state);
        const std::string followed = state + "rest";
        ByteReader in(followed);
        function.skip_state(in);
        CHECK(std::string(in.buffered()) == "rest");
        ByteReader cut(std::string_view(state).substr(0, state.size() - 1));
        CHECK_THROWS_AS(function.skip_state(cut), Error);
    }
}

TEST_CASE("large sketches do not depend on how the rows were split") {
    constexpr size_t rows = 150000;
    std::vector<Column> columns{Column(simple_type(TypeId::UInt64))};
    const std::span<uint64_t> numbers = columns[0].extend<uint64_t>(rows);
    std::iota(numbers.begin(), numbers.end(), 0);
    std::vector<uint32_t> thirds(rows);
    for (size_t row = 0; row < rows; ++row)
        thirds[row] = row % 3;
    for (const std::string name : {"uniq", "uniqExact", "uniqHLL12", "uniqCombined", "groupBitmap", "quantileTiming"}) {
        INFO(name);
        const TypePtr type = parse_type("AggregateFunction(" + name + ", UInt64)");
        const Column whole = states_of(type, columns, std::vector<uint32_t>(rows));
        const Column pieces = states_of(type, columns, thirds);
        const Column merged = merged_state(pieces);
        CHECK(function_of(*type).compare_states(whole.bytes_at(0), merged.bytes_at(0)) == Likeness::same);
        CHECK(function_of(*type).compare_states(whole.bytes_at(0), pieces.bytes_at(0)) == Likeness::different);
    }
}

TEST_CASE("a call is named as ClickHouse names its state") {
    const auto state_name = [](const char* function, const std::vector<TypePtr>& arguments) {
        return AggregateFunction::resolve_call({function, {}, arguments})->state_type()->name;
    };
    const TypePtr byte = simple_type(TypeId::UInt8);
    CHECK(state_name("SUMIf", {byte, byte}) == "AggregateFunction(sumIf, UInt8, UInt8)");
    CHECK(state_name("median", {byte}) == "AggregateFunction(quantile, UInt8)");
    CHECK(state_name("sumMappedArrays", {array_type(byte), array_type(byte)}) ==
          "AggregateFunction(1, sumMap, Array(UInt8), Array(UInt8))");
    CHECK_THROWS_WITH(state_name("mannWhitneyUTestIf", {byte}),
                      "the aggregate function mannWhitneyUTestIf is not supported");
    CHECK_THROWS_WITH(state_name("sum", {simple_type(TypeId::String)}),
                      "the aggregate function sum is not supported for (String)");
}

} // namespace parts
