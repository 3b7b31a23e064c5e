#include "formats/column/dynamic/semi_structured.h"
#include "formats/column/encodings/row_binary.h"
#include "formats/column/streams/sparse.h"
#include "formats/column/types/binary_type.h"

#include <doctest/doctest.h>

#include <array>
#include <random>

namespace parts {
namespace {

/// Streams in memory: one buffer for each name, or for a compact part one for all.
class MemoryStreams final : public Streams {
public:
    Stream& get(const StreamName& name) override { return streams_[compact ? "" : name.name]; }
    [[nodiscard]] bool has(const StreamName& name) const override { return compact || streams_.contains(name.name); }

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
    const auto generation = static_cast<Generation>(random.below(3));
    structures.add_forms({.variant_pieces = random.below(2) == 0,
                          .dynamic = generation,
                          .json = generation,
                          .shared_kind = static_cast<SharedKind>(random.below(3)),
                          .wide_buckets = 3,
                          .compact_buckets = 2,
                          .map_order = true});
    for (const char* path : round_trip_paths)
        structures.add_counts("c.object_structure", {{path, random.below(9)}});
    for (const std::string place : {"c", "c.a"})
        for (const char* type : round_trip_dynamic_types)
            structures.add_counts(place + ".dynamic_structure", {{type, random.below(9)}});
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

/// One column in a random layout, which can be written and then read.
class RandomLayout {
public:
    RandomLayout(RandomData& random, const TypePtr& type) : random_(random), type_(type) {
        const auto coin = [&] { return random.below(2) == 0; };
        path_ = column_path("c", {coin(), coin(), coin(), coin(), coin()}, false);
        form_.sparse = coin() && type->layout != Layout::tuple && can_be_sparse(*type, path_.versions);
        add_structures(random, structures_);
        settings_ = {.max_map_buckets = 1 + random.below(3), .map_factor = 3, .map_power = 0};
        streams_.compact = coin();
        streams_.structures = &structures_;
        streams_.settings = &settings_;
        writer_ = make_serialization(type, path_, streams_, &form_);
        writer_->write_prefix();
    }

    [[nodiscard]] TypePtr split_type() const { return writer_->split_type(type_); }

    void write(const Column& column) {
        rows_ = column.size();
        in_pieces(random_, rows_, streams_.compact,
                  [&](size_t begin, size_t end) { writer_->write(column, begin, end); });
        if (!streams_.compact)
            writer_->write_suffix();
    }

    Column read(const TypePtr& as) {
        streams_.structures = nullptr;
        const SerializationPtr reader = make_serialization(type_, path_, streams_, &form_);
        reader->read_prefix();
        Column column(as);
        in_pieces(random_, rows_, streams_.compact,
                  [&](size_t begin, size_t end) { reader->read(end - begin, column); });
        CHECK(column.size() == rows_);
        CHECK((rows_ == 0 || !streams_.compact || streams_.all_read()));
        return column;
    }

private:
    RandomData& random_;
    TypePtr type_;
    StreamPath path_;
    SparseInfo form_;
    DynamicStructures structures_;
    DynamicSettings settings_;
    MemoryStreams streams_;
    SerializationPtr writer_;
    size_t rows_ = 0;
};

/// Goes the way of a merge: from one layout, split for another, reordered, and read back from that one.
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

    RandomLayout source(random, type);
    RandomLayout result(random, type);
    source.write(column);
    std::vector<uint32_t> order(rows);
    for (uint32_t& row : order)
        row = random.below(rows);
    const Column gathered = take(source.read(result.split_type()), order);
    Column joined = slice(gathered, 0, rows / 2);
    joined.append(gathered, rows / 2, rows);
    result.write(joined);

    const Column read = result.read(type);
    Bytes expected;
    Bytes returned;
    for (size_t row = 0; row < read.size(); ++row) {
        write_value(column, order[row], expected);
        write_value(read, row, returned);
    }
    CHECK((view(returned) == view(expected)));
}

} // namespace

TEST_CASE("random columns come back from every form of their streams") {
    for (uint64_t seed = 0; seed < 1000; ++seed)
        check_round_trip(seed);
}

} // namespace parts
