#include "formats/column/streams/serialization.h"

#include "formats/base/instructions.h"
#include "formats/base/position.h"
#include "formats/base/quoting.h"
#include "formats/column/aggregate/states.h"
#include "formats/column/dynamic/semi_structured.h"
#include "formats/column/gather.h"
#include "formats/column/streams/serializations.h"
#include "formats/column/streams/sparse.h"

#include <fmt/core.h>

#include <algorithm>

// Must agree with ClickHouse's ISerialization::getFileNameForStream, SerializationArray, SerializationNullable and
// SerializationTuple.

namespace parts {
namespace {

/// No string or array is this long, and sums of lengths below it cannot overflow.
constexpr uint64_t impossible_length = uint64_t{1} << 40;

class FixedSerialization final : public Serialization {
public:
    FixedSerialization(const TypePtr& type, Stream& stream)
        : width_(type->width), valueless_(type->id == TypeId::Nothing || type->id == TypeId::Tuple), stream_(stream) {}

    void read(size_t rows, Column& out) override { stream_.in().read_into(out.data, rows, width_); }

    void write(const Column& column, size_t begin, size_t end) override {
        if (valueless_)
            std::memset(stream_.out().extend(end - begin), '0', end - begin);
        else
            stream_.out().append(column.data.data() + begin * width_, (end - begin) * width_);
    }

    std::optional<uint64_t> write_rows(const Column& column, std::span<const uint32_t> rows) override {
        if (valueless_)
            return std::nullopt;
        Bytes& out = stream_.out();
        const size_t start = out.size();
        gather_fixed(column.data, width_, rows, out);
        return count_zero_items(view(out).substr(start), width_);
    }

    [[nodiscard]] std::optional<FlatStreams> as_items_of(Stream& sizes) const {
        return valueless_ ? std::nullopt : std::optional(FlatStreams{&sizes, &stream_, width_});
    }

private:
    size_t width_;
    bool valueless_;
    Stream& stream_;
};

/// Aggregate states lie back to back, so only their function knows where each ends.
class StateSerialization final : public Serialization {
public:
    StateSerialization(const TypePtr& type, Stream& stream) : skip_(state_skipper(*type)), stream_(stream) {}

    void read(size_t rows, Column& out) override {
        ByteReader& in = stream_.in();
        in.record(out.data, [&] {
            for (size_t row = 0; row < rows; ++row) {
                skip_(in);
                out.offsets.push_back(in.recorded_size());
            }
        });
    }

    void write(const Column& column, size_t begin, size_t end) override {
        stream_.out().append(column.data.data() + column.offsets[begin], column.offsets[end] - column.offsets[begin]);
    }

private:
    StateSkipper skip_;
    Stream& stream_;
};

/// Each child holds the same rows. This is a Tuple, and the base of Nullable and Array.
class ChildrenSerialization : public Serialization {
public:
    void add(SerializationPtr child) { children_.push_back(std::move(child)); }

    void read_prefix() override { std::ranges::for_each(children_, &Serialization::read_prefix); }
    void write_prefix() override { std::ranges::for_each(children_, &Serialization::write_prefix); }
    void write_suffix() override { std::ranges::for_each(children_, &Serialization::write_suffix); }

    [[nodiscard]] TypePtr split_type(const TypePtr& type) const override {
        Type split = *type;
        for (size_t i = 0; i < children_.size(); ++i)
            split.children[i] = children_[i]->split_type(type->children[i]);
        return split.children == type->children ? type : std::make_shared<const Type>(std::move(split));
    }

    void read(size_t rows, Column& out) override {
        for (size_t i = 0; i < children_.size(); ++i)
            children_[i]->read(rows, out.children[i]);
    }

    void write(const Column& column, size_t begin, size_t end) override {
        for (size_t i = 0; i < children_.size(); ++i)
            children_[i]->write(column.children[i], begin, end);
    }

private:
    std::vector<SerializationPtr> children_;
};

class NullableSerialization final : public ChildrenSerialization {
public:
    NullableSerialization(const TypePtr& type, const StreamPath& path, Streams& streams)
        : nulls_(streams.get(path.name(".null"))) {
        add(make_serialization(type->inner(), path.nested(), streams));
    }

    void read(size_t rows, Column& out) override {
        nulls_.in().read_into(out.data, rows);
        ChildrenSerialization::read(rows, out);
    }

    void write(const Column& column, size_t begin, size_t end) override {
        nulls_.out().append(column.data.data() + begin, end - begin);
        ChildrenSerialization::write(column, begin, end);
    }

private:
    Stream& nulls_;
};

class ArraySerialization final : public ChildrenSerialization {
public:
    ArraySerialization(const TypePtr& type, const StreamPath& path, Streams& streams)
        : sizes_(streams.get(sizes_name(path))), structures_(type->id == TypeId::Map ? streams.structures : nullptr),
          place_(structures_ != nullptr ? path.place : "") {
        StreamPath items = path.nested();
        items.array_depth = path.array_depth + 1;
        SerializationPtr child = make_serialization(type->inner(), items, streams);
        if (const auto* fixed = dynamic_cast<const FixedSerialization*>(child.get()))
            flat_ = fixed->as_items_of(sizes_);
        add(std::move(child));
    }

    [[nodiscard]] std::optional<FlatStreams> flat_streams() const override { return flat_; }

    void read(size_t rows, Column& out) override {
        const uint64_t items = read_lengths(sizes_.in(), rows, out.offsets);
        if (structures_ != nullptr)
            structures_->add_maps(place_, {.maps = rows, .entries = items});
        ChildrenSerialization::read(items, out);
    }

    void write(const Column& column, size_t begin, size_t end) override {
        write_lengths(column.offsets_of(begin, end), sizes_.out());
        ChildrenSerialization::write(column, column.offsets[begin], column.offsets[end]);
    }

private:
    static StreamName sizes_name(const StreamPath& path) {
        StreamName name = path.name(".size" + std::to_string(path.array_depth));
        name.holds_sizes = true;
        if (!path.shared_sizes.empty())
            name.other_name = std::exchange(name.name, path.shared_sizes + ".size0");
        return name;
    }

    Stream& sizes_;
    DynamicStructures* structures_; ///< Where a Map reports its sizes; may be null.
    std::string place_;
    std::optional<FlatStreams> flat_;
};

SerializationPtr make_tuple_serialization(const Type& type, const StreamPath& path, Streams& streams,
                                          const SparseInfo* sparse) {
    if (sparse != nullptr && !sparse->elements.empty() && sparse->elements.size() != type.children.size())
        throw Error::damaged("serialization.json does not list one entry for each element of " + type.name);
    auto tuple = std::make_unique<ChildrenSerialization>();
    for (size_t i = 0; i < type.children.size(); ++i) {
        const std::string name = type.child_names.empty() ? std::to_string(i + 1) : type.child_names[i];
        const SparseInfo* element = sparse == nullptr || sparse->elements.empty() ? nullptr : &sparse->elements[i];
        tuple->add(
            make_serialization(type.children[i], path.child(escape_for_file_name("." + name)), streams, element));
    }
    return tuple;
}

} // namespace

Position Stream::position() {
    return {};
}

void Stream::put_position(Position earlier) {
    put(out(), earlier);
}

StreamPath StreamPath::bucket(size_t number) const {
    StreamPath path = child(fmt::format(".{}", number));
    path.place = place;
    return path;
}

StreamPath StreamPath::child(std::string_view suffix) const {
    StreamPath path = *this;
    path.shared_sizes.clear();
    path.stream += suffix;
    path.place += suffix;
    if (!path.other_stream.empty())
        path.other_stream += suffix;
    return path;
}

StreamPath StreamPath::nested() const {
    StreamPath path = child("");
    if (!versions.propagate)
        path.versions = {.escape_variant_names = versions.escape_variant_names};
    return path;
}

StreamName StreamPath::name(std::string_view suffix, TypePtr value_type) const {
    return {.name = stream + std::string(suffix),
            .value_type = std::move(value_type),
            .other_name = other_stream.empty() ? "" : other_stream + std::string(suffix)};
}

StreamPath column_path(const std::string& name, const SerializationVersions& versions, bool shares_nested_sizes) {
    StreamPath path{.stream = escape_for_file_name(name), .versions = versions};
    path.place = path.stream;
    const size_t dot = name.find('.');
    if (shares_nested_sizes && dot != std::string::npos && dot != 0 && dot + 1 != name.size())
        path.shared_sizes = escape_for_file_name(name.substr(0, dot));
    return path;
}

uint64_t read_lengths(ByteReader& in, size_t rows, Buffer<uint64_t>& offsets) {
    const uint64_t start = offsets.back();
    uint64_t end = start;
    while (rows != 0) {
        // A length may lie across two blocks; all others are summed where they lie.
        size_t count = std::min(rows, in.buffered().size() / sizeof(uint64_t));
        uint64_t straddling = 0;
        const char* lengths = in.buffered().data();
        if (count == 0) {
            straddling = in.read<uint64_t>();
            lengths = reinterpret_cast<const char*>(&straddling);
            count = 1;
        } else {
            in.advance(count * sizeof(uint64_t));
        }
        uint64_t* target = offsets.extend(count);
        uint64_t all_bits = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; ++i) {
            const auto length = load<uint64_t>(lengths + i * sizeof(uint64_t));
            end += length;
            all_bits |= length | end;
            target[i] = end;
        }
        if (all_bits >= impossible_length)
            throw in.damaged("a string or an array has an impossible length");
        rows -= count;
    }
    return end - start;
}

void write_lengths(std::span<const uint64_t> offsets, Bytes& out) {
    with_best_instructions([&] {
        const uint64_t* const ends = offsets.data();
        const size_t rows = offsets.size() - 1;
        char* const target = out.extend(rows * sizeof(uint64_t));
        for (size_t i = 0; i < rows; ++i)
            store(target + i * sizeof(uint64_t), ends[i + 1] - ends[i]);
    });
}

SerializationPtr make_serialization(const TypePtr& type, const StreamPath& path, Streams& streams,
                                    const SparseInfo* sparse) {
    if (type->layout == Layout::tuple)
        return make_tuple_serialization(*type, path, streams, sparse);
    // A Tuple lists even its arrays and dictionaries as sparse, which means nothing.
    if (sparse != nullptr && sparse->sparse && can_be_sparse(*type, path.versions))
        return make_sparse_serialization(type, path, streams);
    switch (type->id) {
    case TypeId::String: return make_string_serialization(type, path, streams);
    case TypeId::Nullable: return std::make_unique<NullableSerialization>(type, path, streams);
    case TypeId::Map:
        if (path.versions.bucketed_maps)
            return make_bucketed_map_serialization(type, path, streams);
        [[fallthrough]];
    case TypeId::Array: return std::make_unique<ArraySerialization>(type, path, streams);
    case TypeId::LowCardinality: return make_low_cardinality_serialization(type, path, streams);
    case TypeId::Variant: return make_variant_serialization(type, path, streams);
    case TypeId::Dynamic: return make_dynamic_serialization(type, path, streams);
    case TypeId::JSON: return make_json_serialization(type, path, streams);
    case TypeId::AggregateFunction: return std::make_unique<StateSerialization>(type, streams.get(path.name("", type)));
    default: return std::make_unique<FixedSerialization>(type, streams.get(path.name("", type)));
    }
}

} // namespace parts
