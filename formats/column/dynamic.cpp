#include "formats/column/binary_type.h"
#include "formats/column/row_binary.h"
#include "formats/column/unknown_version.h"
#include "formats/column/variant_streams.h"

#include <algorithm>
#include <array>

namespace parts {
namespace {

/// The stored version of each generation. The last one has binary types and optional statistics.
constexpr std::array<uint64_t, 3> dynamic_versions{1, 2, 4};
constexpr unsigned binary_types_generation = 2;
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

class DynamicSerialization final : public Serialization {
public:
    DynamicSerialization(const Type& type, const StreamPath& path, Streams& streams)
        : dynamic_(type.max_dynamic_types, path, streams) {}

    void read_prefix() override { dynamic_.read_prefix(); }
    void write_prefix() override { dynamic_.write_prefix(); }
    void write_suffix() override { dynamic_.write_suffix(); }

    void read(size_t rows, Column& out) override {
        dynamic_.load(rows);
        for (size_t row = 0; row < rows; ++row) {
            dynamic_.take_row(row, out.data);
            out.offsets.push_back(out.data.size());
        }
    }

    void write(const Column& column, size_t begin, size_t end) override {
        dynamic_.start(end - begin);
        for (size_t row = begin; row < end; ++row)
            dynamic_.set_row(row - begin, column.bytes_at(row));
        dynamic_.flush();
    }

private:
    DynamicStreams dynamic_;
};

} // namespace

DynamicStreams::DynamicStreams(uint32_t max_types, StreamPath path, Streams& streams)
    : max_types_(max_types), path_(std::move(path)), streams_(streams) {}

void DynamicStreams::set_members(std::vector<TypePtr> members) {
    members_ = std::move(members);
    members_.push_back(shared_variant_type());
    std::ranges::sort(members_, {}, name_of_member);
    if (std::ranges::adjacent_find(members_, {}, name_of_member) != members_.end() ||
        std::ranges::any_of(members_, [](const TypePtr& type) { return type->id == TypeId::Nothing; }))
        throw Error::damaged("a Dynamic column has an impossible list of types");
    shared_ = static_cast<uint8_t>(std::ranges::find(members_, shared_variant_type()) - members_.begin());
    encodings_.assign(members_.size(), {});
    for (size_t i = 0; i < members_.size(); ++i)
        write_binary_type(*members_[i], encodings_[i]);
    variant_.emplace(members_, path_, streams_);
}

void DynamicStreams::read_prefix() {
    const DynamicLevel level;
    const StreamName name = path_.name(".dynamic_structure");
    ByteReader& in = streams_.get(name).in();
    const auto version = in.read<uint64_t>();
    DynamicStructure found{
        .generation = static_cast<unsigned>(std::ranges::find(dynamic_versions, version) - dynamic_versions.begin())};
    if (found.generation == dynamic_versions.size())
        throw unknown_version(version, "the Dynamic serialization");
    if (found.generation == 0)
        in.read_varint();
    const uint64_t count = in.read_varint();
    if (count > max_dynamic_members)
        throw in.damaged("a Dynamic column lists too many types");
    std::vector<TypePtr> members(count);
    for (TypePtr& member : members) {
        member =
            found.generation == binary_types_generation ? read_binary_type(in) : parse_member_type(in.read_string());
        found.rows[member->name] = 0;
    }
    set_members(std::move(members));
    if (statistics_follow(streams_, found.generation == binary_types_generation, in)) {
        for (const TypePtr& member : members_)
            found.rows[member->name] = in.read_varint();
        read_row_counts(in, found.rows);
        found.rows.erase(shared_variant_type()->name);
    }
    record_structure(streams_, name, found);
    variant_->read_prefix();
}

void DynamicStreams::take_row(size_t row, Bytes& out) {
    const uint8_t member = variant_->discriminator(row);
    if (member == null_discriminator)
        return out.push_back(0);
    const auto [values, position] = variant_->next_value(member);
    if (member == shared_) {
        verify_dynamic_value(values.bytes_at(position));
        put_bytes(out, values.bytes_at(position));
    } else {
        put_bytes(out, view(encodings_[member]));
        write_value(values, position, out);
    }
}

void DynamicStreams::write_prefix() {
    const StreamName name = path_.name(".dynamic_structure");
    const DynamicStructure sources = sources_structure(streams_, name);
    auto [own, shared] = sources.choose(std::min<size_t>(max_types_, max_dynamic_members), max_shared_type_counts);
    Bytes& out = streams_.get(name).out();
    put(out, dynamic_versions.at(sources.generation));
    if (sources.generation == 0)
        put_varint(out, max_types_);
    put_varint(out, own.size());
    std::vector<TypePtr> members;
    for (const auto& [type_name, rows] : own) {
        members.push_back(parse_member_type(type_name));
        if (sources.generation == binary_types_generation)
            write_binary_type(*members.back(), out);
        else
            put_string(out, type_name);
    }
    if (sources.generation == binary_types_generation)
        put(out, true);
    uint64_t& shared_rows = own[shared_variant_type()->name];
    for (const auto& [type_name, rows] : shared)
        shared_rows += rows;
    for (const auto& [type_name, rows] : own)
        put_varint(out, rows);
    write_row_counts(shared, out);
    set_members(std::move(members));
    variant_->write_prefix();
}

void DynamicStreams::set_row(size_t row, std::string_view value) {
    ByteReader in(value);
    const TypePtr type = read_binary_type(in);
    if (type->id == TypeId::Nothing)
        return;
    const auto member = std::ranges::lower_bound(members_, type->name, {}, name_of_member);
    if (member != members_.end() && (*member)->name == type->name)
        read_value(in, variant_->assign(row, static_cast<uint8_t>(member - members_.begin())));
    else
        variant_->assign(row, shared_).push_bytes(value);
}

SerializationPtr make_dynamic_serialization(const TypePtr& type, const StreamPath& path, Streams& streams) {
    return std::make_unique<DynamicSerialization>(*type, path, streams);
}

} // namespace parts
