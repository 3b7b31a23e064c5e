#include "formats/column/dynamic/variant_streams.h"
#include "formats/column/encodings/row_binary.h"
#include "formats/column/streams/unknown_version.h"
#include "formats/column/types/binary_type.h"

#include <algorithm>
#include <array>

// Must agree with ClickHouse's SerializationDynamic.

namespace parts {
namespace {

/// The stored version of each Generation. The last one has binary types and optional statistics.
constexpr std::array<uint64_t, 3> dynamic_versions{1, 2, 4};
constexpr size_t max_dynamic_members = 254;
constexpr size_t max_shared_type_counts = 256;

const TypePtr& shared_variant_type() {
    static const TypePtr type = alias_type(simple_type(TypeId::String), "SharedVariant");
    return type;
}

TypePtr parse_member_type(const std::string& name) try { return parse_type(name); } catch (const Error& error) {
    if (error.kind != ErrorKind::usage)
        throw;
    throw Error::refused("a Dynamic column lists a type that is not supported: " + error.cause);
}

const std::string& name_of_member(const TypePtr& type) {
    return type->name;
}

} // namespace

void DynamicSerialization::set_members(std::vector<TypePtr> members) {
    members_ = std::move(members);
    members_.push_back(shared_variant_type());
    std::ranges::sort(members_, {}, name_of_member);
    if (std::ranges::adjacent_find(members_, {}, name_of_member) != members_.end() ||
        std::ranges::any_of(members_, [](const TypePtr& type) { return type->id == TypeId::Nothing; }))
        throw Error::damaged("a Dynamic column has an impossible list of types");
    shared_ = static_cast<uint8_t>(std::ranges::find(members_, shared_variant_type()) - members_.begin());
    encodings_.assign(members_.size(), {});
    for (size_t i = 0; i < members_.size(); ++i) {
        Bytes encoding;
        if (i != shared_)
            write_binary_type(*members_[i], encoding);
        encodings_[i] = view(encoding);
    }
    variant_.emplace(members_, path_, streams_);
}

void DynamicSerialization::read_prefix() {
    const DynamicLevel level;
    ByteReader& in = streams_.get(path_.name(".dynamic_structure")).in();
    const auto version = in.read<uint64_t>();
    const auto* known = std::ranges::find(dynamic_versions, version);
    if (known == dynamic_versions.end())
        throw unknown_version(version, "the Dynamic serialization");
    const auto generation = static_cast<Generation>(known - dynamic_versions.begin());
    if (generation == Generation::v1)
        in.read_varint();
    const uint64_t count = in.read_varint();
    if (count > max_dynamic_members)
        throw in.damaged("a Dynamic column lists too many types");
    std::vector<TypePtr> members(count);
    RowCounts rows;
    for (TypePtr& member : members) {
        member = generation == Generation::v3 ? read_binary_type(in) : parse_member_type(in.read_string());
        rows[member->name] = 0;
    }
    set_members(std::move(members));
    if (read_statistics_flag(streams_, generation, in)) {
        for (const TypePtr& member : members_)
            rows[member->name] = in.read_varint();
        read_row_counts(in, rows);
        rows.erase(shared_variant_type()->name);
    }
    if (streams_.structures != nullptr) {
        streams_.structures->add_forms({.dynamic = generation});
        streams_.structures->add_counts(path_.place + ".dynamic_structure", rows);
    }
    variant_->read_prefix();
}

void DynamicSerialization::load(size_t rows) {
    variant_->load_discriminators(rows);
    variant_->load_values();
}

void DynamicSerialization::read(size_t rows, Column& out) {
    if (out.type->layout == Layout::tuple)
        return read_split(rows, out);
    load(rows);
    for (size_t row = 0; row < rows; ++row) {
        take_row(row, out.data);
        out.offsets.push_back(out.data.size());
    }
}

void DynamicSerialization::read_split(size_t rows, Column& out) {
    const SplitVariant& target = as_split_variant(*out.type);
    variant_->load_discriminators(rows);
    std::vector<uint8_t> places(members_.size());
    size_t common = 0;
    bool fits = true;
    for (size_t i = 0; i < members_.size(); ++i) {
        const std::optional<uint8_t> place = target.find_member(members_[i]->name);
        places[i] = place.value_or(null_discriminator);
        common += place ? 1 : 0;
        fits = fits && (place || variant_->rows_of(i) == 0);
    }
    // Where the target has further members, a shared value may belong to one of them.
    if (fits && (common == target.member_count() || variant_->rows_of(shared_) == 0))
        return variant_->read_values(places, out);
    variant_->load_values();
    const size_t start = out.size();
    Bytes value;
    for (size_t row = 0; row < rows; ++row) {
        value.clear();
        take_row(row, value);
        set_split_dynamic(start + row, view(value), out);
    }
    fill_absent_paths(out);
}

void DynamicSerialization::take_row(size_t row, Bytes& out) {
    const uint8_t member = variant_->discriminator(row);
    if (member == null_discriminator)
        return out.push_back(0);
    const auto [values, position] = variant_->next_value(member);
    if (member == shared_) {
        verify_dynamic_value(values.bytes_at(position));
        put_bytes(out, values.bytes_at(position));
    } else {
        put_bytes(out, encodings_[member]);
        write_value(values, position, out);
    }
}

void DynamicSerialization::write_prefix() {
    const Generation generation = written_forms(streams_).dynamic;
    auto [own, shared] =
        choose_names(streams_, path_.place + ".dynamic_structure",
                     std::min<size_t>(type_->max_dynamic_types, max_dynamic_members), max_shared_type_counts);
    Bytes& out = streams_.get(path_.name(".dynamic_structure")).out();
    put(out, dynamic_versions.at(static_cast<size_t>(generation)));
    if (generation == Generation::v1)
        put_varint(out, type_->max_dynamic_types);
    put_varint(out, own.size());
    std::vector<TypePtr> members;
    for (const auto& [type_name, rows] : own) {
        members.push_back(parse_member_type(type_name));
        if (generation == Generation::v3)
            write_binary_type(*members.back(), out);
        else
            put_string(out, type_name);
    }
    if (write_statistics_flag(streams_, generation, out)) {
        uint64_t& shared_rows = own[shared_variant_type()->name];
        for (const auto& [type_name, rows] : shared)
            shared_rows += rows;
        for (const auto& [type_name, rows] : own)
            put_varint(out, rows);
        write_row_counts(shared, out);
    }
    set_members(std::move(members));
    auto split = std::make_shared<SplitVariant>(*type_, variant_->write_prefix());
    split->encodings = encodings_;
    split->shared = shared_;
    split_ = std::move(split);
}

SerializationPtr make_dynamic_serialization(const TypePtr& type, const StreamPath& path, Streams& streams) {
    return std::make_unique<DynamicSerialization>(type, path, streams);
}

} // namespace parts
