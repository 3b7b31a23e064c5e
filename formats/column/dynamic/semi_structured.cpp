#include "formats/column/dynamic/variant_streams.h"
#include "formats/column/encodings/row_binary.h"
#include "formats/column/types/binary_type.h"

#include <algorithm>

namespace parts {
namespace {

thread_local size_t dynamic_depth = 0;

/// Null for NULL.
TypePtr read_held_type(ByteReader& in, const Type& type) {
    if (type.id != TypeId::Variant) {
        TypePtr held = read_binary_type(in);
        return held->id == TypeId::Nothing ? nullptr : held;
    }
    const auto member = in.read<uint8_t>();
    if (member != null_discriminator && member >= type.children.size())
        throw in.damaged("a value names a member that its Variant does not have");
    return member == null_discriminator ? nullptr : type.children[member];
}

TypePtr read_path_type(ByteReader& in, const Type& json, std::string_view path) {
    const auto typed = std::lower_bound(json.child_names.begin(), json.child_names.end(), path);
    if (typed != json.child_names.end() && *typed == path)
        return json.children[typed - json.child_names.begin()];
    return read_held_type(in, json);
}

bool is_embedded(const Streams& streams) {
    return dynamic_cast<const EmbeddedStreams*>(&streams) != nullptr;
}

size_t list_index_width(uint64_t list_size) {
    return list_size <= UINT8_MAX + 1 ? 1 : list_size <= UINT16_MAX + 1 ? 2 : 4;
}

} // namespace

DynamicLevel::DynamicLevel() {
    if (dynamic_depth == max_dynamic_depth)
        throw Error::refused("Dynamic and JSON values nest more than " + std::to_string(max_dynamic_depth) + " deep");
    ++dynamic_depth;
}

DynamicLevel::~DynamicLevel() {
    --dynamic_depth;
}

const DynamicSettings& settings_of(const Streams& streams) {
    static const DynamicSettings unstated;
    return streams.settings != nullptr ? *streams.settings : unstated;
}

WrittenForms written_forms(const Streams& streams) {
    return {settings_of(streams).forms, streams.structures != nullptr ? streams.structures->forms() : DynamicForms{},
            streams.compact};
}

ChosenNames choose_names(const Streams& streams, const std::string& place, size_t own_limit, size_t shared_limit) {
    if (streams.structures == nullptr)
        return {};
    // A compact part repeats its structures in every granule, but only the first one's statistics are ever used.
    return streams.structures->choose(place, std::min<uint64_t>(own_limit, settings_of(streams).max_subcolumns),
                                      streams.is_first_granule ? shared_limit : 0);
}

bool read_statistics_flag(const Streams& streams, Generation generation, ByteReader& in) {
    return !is_embedded(streams) && (generation != Generation::v3 || in.read<uint8_t>() != 0);
}

bool write_statistics_flag(const Streams& streams, Generation generation, Bytes& out) {
    if (is_embedded(streams))
        return false;
    if (generation == Generation::v3)
        put(out, streams.is_first_granule);
    return generation != Generation::v3 || streams.is_first_granule;
}

void read_row_counts(ByteReader& in, RowCounts& counts) {
    for (uint64_t left = in.read_varint(); left > 0; --left) {
        uint64_t& count = counts[in.read_string()];
        count += in.read_varint();
    }
}

void write_row_counts(const RowCounts& counts, Bytes& out) {
    put_varint(out, counts.size());
    for (const auto& [name, count] : counts) {
        put_string(out, name);
        put_varint(out, count);
    }
}

void read_list_indexes(ByteReader& in, uint64_t count, uint64_t list_size, Buffer<uint32_t>& indexes) {
    const size_t width = list_index_width(list_size);
    for (; count > 0; --count) {
        const uint32_t index = width == 1 ? in.read<uint8_t>() : width == 2 ? in.read<uint16_t>() : in.read<uint32_t>();
        if (index >= list_size)
            throw in.damaged("an index points past the end of its list of paths or buckets");
        indexes.push_back(index);
    }
}

void write_list_indexes(std::span<const uint32_t> indexes, uint64_t list_size, Bytes& out) {
    const size_t width = list_index_width(list_size);
    char* target = out.extend(indexes.size() * width);
    // The next index overwrites the excess, and the last one's falls into the buffer's padding.
    for (size_t i = 0; i < indexes.size(); ++i)
        store(target + i * width, indexes[i]);
}

void SplitSerialization::write(const Column& column, size_t begin, size_t end) {
    if (column.type->layout == Layout::tuple)
        return write_split(column, begin, end);
    Column split(split_);
    append_as_split(column, begin, end, split);
    write_split(split, 0, end - begin);
}

void skip_path_value(ByteReader& in, const Type& json, std::string_view path) {
    if (const TypePtr held = read_path_type(in, json, path))
        skip_value(in, *held);
}

Error overlong_dynamic_value() {
    return Error::damaged("a shared Dynamic or JSON value is longer than its type allows");
}

void skip_semi_structured_value(ByteReader& in, const Type& type) {
    const DynamicLevel level;
    const bool is_json = type.id == TypeId::JSON;
    for (uint64_t left = is_json ? in.read_varint() : 1; left > 0; --left)
        if (const TypePtr held = is_json ? read_path_type(in, type, in.read_string()) : read_held_type(in, type))
            skip_value(in, *held);
}

void verify_dynamic_value(std::string_view value) {
    ByteReader in(value);
    if (const TypePtr held = read_binary_type(in); held->id != TypeId::Nothing)
        skip_value(in, *held);
    if (!in.at_end())
        throw overlong_dynamic_value();
}

void write_default_semi_structured_value(const Type& type, Bytes& out) {
    if (type.id == TypeId::Variant)
        return put(out, null_discriminator);
    // A Dynamic has no children, and the code of Nothing is 0 too.
    put_varint(out, type.children.size());
    for (size_t i = 0; i < type.children.size(); ++i) {
        put_string(out, type.child_names[i]);
        write_default_value(*type.children[i], out);
    }
}

TypedValue unpack_variant(const Type& type, std::string_view row) {
    ByteReader in(row);
    TypePtr held = read_held_type(in, type);
    return {std::move(held), in.buffered()};
}

std::vector<JsonEntry> unpack_json(const Type& type, std::string_view row) {
    std::vector<JsonEntry> entries;
    ByteReader in(row);
    for (uint64_t left = in.read_varint(); left > 0; --left) {
        const uint64_t length = in.read_varint();
        JsonEntry entry{.path = consumed_by(in, [&] { in.skip(length); })};
        entry.stored = consumed_by(in, [&] {
            entry.value.type = read_path_type(in, type, entry.path);
            if (entry.value.type)
                entry.value.bytes = consumed_by(in, [&] { skip_value(in, *entry.value.type); });
        });
        if (entry.value.type)
            entries.push_back(std::move(entry));
    }
    // ClickHouse writes a JSON value that lies inside another in no particular order.
    if (!std::ranges::is_sorted(entries, {}, &JsonEntry::path))
        std::ranges::sort(entries, {}, &JsonEntry::path);
    if (std::ranges::adjacent_find(entries, {}, &JsonEntry::path) != entries.end())
        throw Error::damaged("a JSON value holds the same path twice");
    return entries;
}

} // namespace parts
