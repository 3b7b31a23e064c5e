#include "formats/base/quoting.h"
#include "formats/column/row_binary.h"
#include "formats/column/unknown_version.h"
#include "formats/column/variant_streams.h"

#include <algorithm>
#include <array>

namespace parts {
namespace {

StreamPath member_path(const StreamPath& variant, const std::string& type_name) {
    std::string spelling = "." + escape_for_file_name(type_name);
    std::string other_spelling = "." + type_name;
    if (!variant.versions.escape_variant_names)
        std::swap(spelling, other_spelling);
    StreamPath path = variant.nested();
    if (!path.other_stream.empty() || spelling != other_spelling)
        path.other_stream = (path.other_stream.empty() ? path.stream : path.other_stream) + other_spelling;
    path.stream += spelling;
    return path;
}

Stream& mode_stream(Streams& streams, StreamName discriminators) {
    discriminators.is_prefix = true;
    return streams.get(discriminators);
}

class VariantSerialization final : public Serialization {
public:
    VariantSerialization(const Type& type, const StreamPath& path, Streams& streams)
        : variant_(type.children, path, streams) {}

    void read_prefix() override { variant_.read_prefix(); }
    void write_prefix() override { variant_.write_prefix(); }
    void write_suffix() override { variant_.write_suffix(); }

    void read(size_t rows, Column& out) override {
        variant_.load(rows);
        for (size_t row = 0; row < rows; ++row) {
            const uint8_t member = variant_.discriminator(row);
            put(out.data, member);
            if (member != null_discriminator) {
                const auto [values, position] = variant_.next_value(member);
                write_value(values, position, out.data);
            }
            out.offsets.push_back(out.data.size());
        }
    }

    void write(const Column& column, size_t begin, size_t end) override {
        variant_.start(end - begin);
        for (size_t row = begin; row < end; ++row) {
            ByteReader in(column.bytes_at(row));
            if (const auto member = in.read<uint8_t>(); member != null_discriminator)
                read_value(in, variant_.assign(row - begin, member));
        }
        variant_.flush();
    }

private:
    VariantStreams variant_;
};

} // namespace

VariantStreams::VariantStreams(const std::vector<TypePtr>& members, const StreamPath& path, Streams& streams)
    : streams_(streams), name_(path.name(".variant_discr")), stream_(streams.get(name_)) {
    for (const TypePtr& member : members)
        members_.push_back({make_serialization(member, member_path(path, member->name), streams), Column(member)});
}

void VariantStreams::read_prefix() {
    ByteReader& in = mode_stream(streams_, name_).in();
    const auto mode = in.read<uint64_t>();
    if (mode > 1)
        throw unknown_version(mode, "Variant discriminators");
    in_pieces_ = mode == 1;
    record_structure(streams_, name_, {.generation = static_cast<unsigned>(mode)});
    for (const Member& member : members_)
        member.serialization->read_prefix();
}

void VariantStreams::load_discriminators(size_t rows) {
    ByteReader& in = stream_.in();
    discriminators_.clear();
    if (!in_pieces_)
        return in.read_into(discriminators_, rows);
    while (discriminators_.size() < rows) {
        if (left_in_piece_ == 0) {
            left_in_piece_ = in.read_varint();
            const auto form = in.read<uint8_t>();
            if (form > 1)
                throw in.damaged("a Variant's discriminators have an unknown form");
            whole_piece_ = form == 1 ? std::optional(in.read<char>()) : std::nullopt;
        }
        constexpr uint64_t step = 1 << 16;
        const uint64_t count = std::min({left_in_piece_, rows - discriminators_.size(), step});
        if (whole_piece_)
            std::memset(discriminators_.extend(count), *whole_piece_, count);
        else
            in.read_into(discriminators_, count);
        left_in_piece_ -= count;
    }
}

void VariantStreams::load(size_t rows) {
    load_discriminators(rows);
    std::array<size_t, 256> counts{};
    for (const char discriminator : discriminators_)
        ++counts[static_cast<uint8_t>(discriminator)];
    size_t unclaimed = rows - counts[null_discriminator];
    for (size_t i = 0; i < members_.size(); ++i)
        unclaimed -= counts[i];
    if (unclaimed != 0)
        throw stream_.in().damaged("a row names a member that its Variant does not have");
    for (size_t i = 0; i < members_.size(); ++i) {
        members_[i].values.clear();
        members_[i].next = 0;
        members_[i].serialization->read(counts[i], members_[i].values);
    }
}

void VariantStreams::write_prefix() {
    in_pieces_ = sources_structure(streams_, name_).generation != 0;
    put<uint64_t>(mode_stream(streams_, name_).out(), in_pieces_ ? 1 : 0);
    for (const Member& member : members_)
        member.serialization->write_prefix();
}

void VariantStreams::start(size_t rows) {
    discriminators_.resize(rows);
    std::memset(discriminators_.data(), null_discriminator, rows);
    for (Member& member : members_)
        member.values.clear();
}

Column& VariantStreams::assign(size_t row, uint8_t member) {
    discriminators_[row] = static_cast<char>(member);
    return members_.at(member).values;
}

void VariantStreams::flush() {
    Bytes& out = stream_.out();
    std::string_view stored = view(discriminators_);
    if (in_pieces_ && !stored.empty()) {
        const bool all_equal = stored.find_first_not_of(stored[0]) == std::string_view::npos;
        put_varint(out, stored.size());
        put(out, all_equal);
        stored = all_equal ? stored.substr(0, 1) : stored;
    }
    put_bytes(out, stored);
    for (const Member& member : members_)
        member.serialization->write(member.values, 0, member.values.size());
}

void VariantStreams::write_suffix() {
    for (const Member& member : members_)
        member.serialization->write_suffix();
}

SerializationPtr make_variant_serialization(const TypePtr& type, const StreamPath& path, Streams& streams) {
    return std::make_unique<VariantSerialization>(*type, path, streams);
}

} // namespace parts
