#include "formats/column/binary_type.h"
#include "formats/column/row_binary.h"
#include "formats/column/variant_streams.h"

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

/// Runs `consume` on a reader of memory, and returns the bytes that it took.
template <class Consume>
std::string_view consumed_by(ByteReader& in, Consume&& consume) {
    const std::string_view before = in.buffered();
    consume();
    return before.substr(0, before.size() - in.buffered().size());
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

DynamicStructure sources_structure(const Streams& streams, const StreamName& name) {
    if (streams.structures == nullptr)
        return {};
    return streams.structures->find(name.name);
}

void record_structure(Streams& streams, const StreamName& name, const DynamicStructure& found) {
    if (streams.structures == nullptr)
        return;
    streams.structures->add(name.name, found);
    // The result may spell Variant members the other way.
    if (!name.other_name.empty() && name.other_name != name.name)
        streams.structures->add(name.other_name, found);
}

bool statistics_follow(const Streams& streams, bool optional, ByteReader& in) {
    return dynamic_cast<const EmbeddedStreams*>(&streams) == nullptr && (!optional || in.read<uint8_t>() != 0);
}

void read_row_counts(ByteReader& in, DynamicStructure::RowCounts& counts) {
    for (uint64_t left = in.read_varint(); left > 0; --left) {
        uint64_t& count = counts[in.read_string()];
        count += in.read_varint();
    }
}

void write_row_counts(const DynamicStructure::RowCounts& counts, Bytes& out) {
    put_varint(out, counts.size());
    for (const auto& [name, count] : counts) {
        put_string(out, name);
        put_varint(out, count);
    }
}

void read_list_indexes(ByteReader& in, uint64_t count, uint64_t list_size, Buffer<uint32_t>& indexes) {
    for (; count > 0; --count) {
        const uint32_t index = list_size <= UINT8_MAX + 1    ? in.read<uint8_t>()
                               : list_size <= UINT16_MAX + 1 ? in.read<uint16_t>()
                                                             : in.read<uint32_t>();
        if (index >= list_size)
            throw in.damaged("an index points past the end of its list of paths or buckets");
        indexes.push_back(index);
    }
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
        throw Error::damaged("a shared Dynamic or JSON value is longer than its type allows");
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
