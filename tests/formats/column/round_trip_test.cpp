#include "formats/column/binary_type.h"
#include "formats/column/row_binary.h"
#include "formats/column/semi_structured.h"
#include "formats/column/sparse.h"

#include <doctest/doctest.h>

#include <array>
#include <random>

namespace parts {
namespace {

/// Streams in memory: one buffer for each name, or for a compact part one for all.
class MemoryStreams final : public Streams {
public:
    Stream& get(const StreamName& name) override { return streams_[compact ? "" : name.name]; }
    [[nodiscard]] bool has(const StreamName& name) const override { return streams_.contains(name.name); }

    bool all_read() {
        for (auto& [name, stream] : streams_)
            if (!stream.in().at_end())
                return false;
        return true;
    }

private:
    struct MemoryStream final : Stream {
        ByteReader& in() override { return reader ? *reader : reader.emplace(view(bytes)); }
        Bytes& out() override { return bytes; }
        Bytes bytes;
        std::optional<ByteReader> reader;
    };
    std::map<std::string, MemoryStream> streams_;
};

constexpr std::array round_trip_leaves{"UInt8",
                                       "Int64",
                                       "Int256",
                                       "Float32",
                                       "Bool",
                                       "Decimal(30, 4)",
                                       "String",
                                       "FixedString(3)",
                                       "UUID",
                                       "Date32",
                                       "DateTime64(3, 'UTC')"};
constexpr std::array round_trip_dynamic_types{"Int64", "String", "Array(Nullable(String))", "Array(Dynamic)", "Point"};
constexpr std::array round_trip_paths{"a", "b.c", "b.d", "id", "z z"};

class RandomData {
public:
    explicit RandomData(uint64_t seed) : random_(seed) {}

    size_t below(size_t limit) { return random_() % limit; }

    std::string type(size_t depth) {
        std::string leaf = round_trip_leaves[below(round_trip_leaves.size())];
        const std::string inner = depth == 0 ? leaf : type(depth - 1);
        switch (below(11)) {
        case 0: return "Nullable(" + leaf + ")";
        case 1: return below(2) == 0 ? "LowCardinality(String)" : "LowCardinality(Nullable(FixedString(2)))";
        case 2: return "Array(" + inner + ")";
        case 3: return "Tuple(" + leaf + ", " + inner + ")";
        case 4: return "Map(String, " + inner + ")";
        case 5: return "Variant(" + leaf + ", Array(" + inner + "))";
        case 6: return "Dynamic(max_types=2)";
        case 7: return "JSON(max_dynamic_paths=2, id " + inner + ")";
        case 8: return "Nested(a " + inner + ")";
        default: return leaf;
        }
    }

    /// Appends a value in RowBinary form. Half of the plain values are defaults, so that sparse forms have gaps.
    void value(const Type& type, Bytes& out) {
        switch (type.id) {
        case TypeId::String: return put_string(out, std::string(below(2) * below(200), static_cast<char>(below(256))));
        case TypeId::Nullable: return member(below(2) == 0 ? nullptr : type.inner().get(), 0, 1, out);
        case TypeId::Variant: {
            const size_t position = below(type.children.size());
            return member(below(4) == 0 ? nullptr : type.children[position].get(), position, null_discriminator, out);
        }
        case TypeId::Dynamic: return below(4) == 0 ? out.push_back(0) : dynamic(out);
        case TypeId::JSON: return json(type, out);
        default: break;
        }
        const size_t repeats = type.layout == Layout::array ? below(3) : 1;
        if (type.layout == Layout::array)
            put_varint(out, repeats);
        for (size_t i = 0; i < repeats; ++i)
            for (const TypePtr& child : type.children)
                value(*child, out);
        std::memset(out.extend(type.width), static_cast<int>(below(2) * below(256)), type.width);
    }

private:
    void member(const Type* held, uint8_t mark, uint8_t null_mark, Bytes& out) {
        put(out, held != nullptr ? mark : null_mark);
        if (held != nullptr)
            value(*held, out);
    }

    void dynamic(Bytes& out) {
        const TypePtr held = parse_type(round_trip_dynamic_types[below(round_trip_dynamic_types.size())]);
        write_binary_type(*held, out);
        value(*held, out);
    }

    void json(const Type& type, Bytes& out) {
        const size_t count_at = out.size();
        out.push_back(0);
        for (const std::string_view path : round_trip_paths) {
            if (path != "id" && below(2) == 0)
                continue;
            ++out[count_at];
            put_string(out, path);
            if (path == "id")
                value(*type.children[0], out);
            else
                dynamic(out);
        }
    }

    std::mt19937_64 random_;
};

/// Gives the column "c", and its JSON path "a", streams for some of the paths and types that the data has.
void add_structures(RandomData& random, DynamicStructures& structures) {
    const auto generation = static_cast<unsigned>(random.below(3));
    structures.add("c.object_structure",
                   {generation, generation == 2 ? random.below(4) : 0, {{"a", 9}, {"b.d", 5}, {"z z", 1}}});
    for (const std::string stream : {"c", "c.a"}) {
        structures.add(stream + ".variant_discr", {.generation = static_cast<unsigned>(random.below(2))});
        structures.add(stream + ".dynamic_structure",
                       {generation, 0, {{"Int64", 1}, {"Array(Dynamic)", 3}, {"Array(Nullable(String))", 2}}});
    }
}

/// Calls `step(begin, end)` for pieces that cover the rows. A compact granule is one piece.
template <class Step>
void in_pieces(RandomData& random, size_t rows, bool compact, Step&& step) {
    size_t begin = 0;
    do {
        const size_t end = compact ? rows : std::min(rows, begin + 1 + random.below(40));
        step(std::exchange(begin, end), end);
    } while (begin < rows);
}

void check_round_trip(uint64_t seed) {
    RandomData random(seed);
    const TypePtr type = parse_type(random.type(2));
    INFO("seed ", seed, ": ", type->name);
    const size_t rows = random.below(120);
    Bytes given;
    for (size_t row = 0; row < rows; ++row)
        random.value(*type, given);
    Column column(type);
    for (ByteReader in(view(given)); !in.at_end();)
        read_value(in, column);

    const auto coin = [&] { return random.below(2) == 0; };
    const StreamPath path{.stream = "c", .versions = {coin(), coin(), coin(), coin(), coin()}};
    const SparseInfo form{.sparse = coin() && type->layout != Layout::tuple && can_be_sparse(*type, path.versions)};
    DynamicStructures structures;
    add_structures(random, structures);
    MemoryStreams streams;
    streams.compact = coin();
    streams.structures = &structures;
    const SerializationPtr writer = make_serialization(type, path, streams, &form);
    writer->write_prefix();
    in_pieces(random, rows, streams.compact, [&](size_t begin, size_t end) { writer->write(column, begin, end); });
    if (!streams.compact)
        writer->write_suffix();

    streams.structures = nullptr;
    const SerializationPtr reader = make_serialization(type, path, streams, &form);
    reader->read_prefix();
    Column read(type);
    in_pieces(random, rows, streams.compact, [&](size_t begin, size_t end) { reader->read(end - begin, read); });
    Bytes returned;
    for (size_t row = 0; row < read.size(); ++row)
        write_value(read, row, returned);
    CHECK(read.size() == rows);
    CHECK((view(returned) == view(given)));
    CHECK((rows == 0 || streams.all_read()));
}

} // namespace

TEST_CASE("random columns come back from every form of their streams") {
    for (uint64_t seed = 0; seed < 1500; ++seed)
        check_round_trip(seed);
}

} // namespace parts
