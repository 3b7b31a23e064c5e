#include "formats/base/quoting.h"
#include "formats/column/dynamic/variant_streams.h"
#include "formats/column/encodings/row_binary.h"
#include "formats/column/streams/unknown_version.h"

#include <algorithm>
#include <numeric>

// Must agree with ClickHouse's SerializationVariant.

namespace parts {
namespace {

StreamPath member_path(const StreamPath& variant, const std::string& type_name) {
    std::string spelling = "." + escape_for_file_name(type_name);
    std::string other_spelling = "." + type_name;
    StreamPath path = variant.nested();
    path.place += spelling;
    if (!variant.versions.escape_variant_names)
        std::swap(spelling, other_spelling);
    if (!path.other_stream.empty() || spelling != other_spelling)
        path.other_stream = (path.other_stream.empty() ? path.stream : path.other_stream) + other_spelling;
    path.stream += spelling;
    return path;
}

Stream& mode_stream(Streams& streams, StreamName discriminators) {
    discriminators.is_prefix = true;
    return streams.get(discriminators);
}

class VariantSerialization final : public SplitSerialization {
public:
    VariantSerialization(TypePtr type, const StreamPath& path, Streams& streams)
        : type_(std::move(type)), variant_(type_->children, path, streams) {}

    void read_prefix() override { variant_.read_prefix(); }
    void write_prefix() override { split_ = std::make_shared<const SplitVariant>(*type_, variant_.write_prefix()); }
    void write_suffix() override { variant_.write_suffix(); }

    void read(size_t rows, Column& out) override {
        variant_.load_discriminators(rows);
        if (out.type->layout == Layout::tuple) {
            std::vector<uint8_t> places(type_->children.size());
            std::iota(places.begin(), places.end(), 0);
            return variant_.read_values(places, out);
        }
        variant_.load_values();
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

private:
    void write_split(const Column& column, size_t begin, size_t end) override { variant_.write(column, begin, end); }

    TypePtr type_;
    VariantStreams variant_;
};

} // namespace

VariantStreams::VariantStreams(const std::vector<TypePtr>& members, const StreamPath& path, Streams& streams)
    : streams_(streams), name_(path.name(".variant_discr")), stream_(streams.get(name_)) {
    for (const TypePtr& member : members)
        members_.push_back({make_serialization(member, member_path(path, member->name), streams), Column(member)});
}

void VariantStreams::read_prefix() {
    // The mode costs a block of discriminators, and all Variants of a part have the same.
    if (!streams_.prefixes_only || streams_.compact || streams_.structures->forms().variant_pieces != true) {
        const auto mode = mode_stream(streams_, name_).in().read<uint64_t>();
        if (mode > 1)
            throw unknown_version(mode, "Variant discriminators");
        in_pieces_ = mode == 1;
        if (streams_.structures != nullptr)
            streams_.structures->add_forms({.variant_pieces = in_pieces_});
    }
    for (const Member& member : members_)
        member.serialization->read_prefix();
}

void VariantStreams::read_pieces(ByteReader& in, size_t rows) {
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

void VariantStreams::load_discriminators(size_t rows) {
    ByteReader& in = stream_.in();
    discriminators_.clear();
    if (in_pieces_)
        read_pieces(in, rows);
    else
        in.read_into(discriminators_, rows);
    MemberCounts counts;
    count_members(view(discriminators_), members_.size(), counts);
    size_t unclaimed = rows;
    for (size_t i = 0; i < members_.size(); ++i) {
        members_[i].rows = counts[i];
        unclaimed -= counts[i];
    }
    if (unclaimed != 0 && unclaimed != count_discriminator(view(discriminators_), null_discriminator))
        throw in.damaged("a row names a member that its Variant does not have");
}

void VariantStreams::read_values(std::span<const uint8_t> places, Column& out) {
    bool is_renumbered = false;
    for (size_t i = 0; i < members_.size(); ++i) {
        Member& member = members_[i];
        if (member.rows != 0) {
            member.serialization->read(member.rows, out.children[places[i] + 1]);
            is_renumbered |= places[i] != i;
        } else if (streams_.compact) { // No rows may still take bytes there. In a wide part, the files stay closed.
            member.serialization->read(0, member.values);
        }
    }
    if (is_renumbered) {
        std::array<uint8_t, null_discriminator + 1> renumbered;
        renumbered.fill(null_discriminator);
        std::ranges::copy(places, renumbered.begin());
        for (char& discriminator : discriminators_)
            discriminator = static_cast<char>(renumbered[static_cast<uint8_t>(discriminator)]);
    }
    put_bytes(out.children[0].data, view(discriminators_));
    // A column has thousands of these readers, which need not all keep a buffer.
    discriminators_ = {};
}

void VariantStreams::load_values() {
    for (Member& member : members_) {
        member.values.clear();
        member.next = 0;
        member.serialization->read(member.rows, member.values);
    }
}

std::vector<TypePtr> VariantStreams::write_prefix() {
    in_pieces_ = written_forms(streams_).variant_pieces;
    put<uint64_t>(mode_stream(streams_, name_).out(), in_pieces_ ? 1 : 0);
    std::vector<TypePtr> split;
    for (const Member& member : members_) {
        member.serialization->write_prefix();
        split.push_back(member.serialization->split_type(member.values.type));
    }
    return split;
}

void VariantStreams::write(const Column& split, size_t begin, size_t end) {
    const std::string_view all = view(split.children[0].data);
    std::string_view stored = all.substr(begin, end - begin);
    MemberCounts before;
    MemberCounts within;
    count_members(all.substr(0, begin), members_.size(), before);
    count_members(stored, members_.size(), within);
    Bytes& out = stream_.out();
    if (in_pieces_ && !stored.empty()) {
        const bool all_equal = stored.substr(1) == stored.substr(0, stored.size() - 1);
        put_varint(out, stored.size());
        put(out, all_equal);
        stored = all_equal ? stored.substr(0, 1) : stored;
    }
    put_bytes(out, stored);
    for (size_t i = 0; i < members_.size(); ++i)
        members_[i].serialization->write(split.children[i + 1], before[i], before[i] + within[i]);
}

void VariantStreams::write_suffix() {
    for (const Member& member : members_)
        member.serialization->write_suffix();
}

SerializationPtr make_variant_serialization(const TypePtr& type, const StreamPath& path, Streams& streams) {
    return std::make_unique<VariantSerialization>(type, path, streams);
}

} // namespace parts
