#pragma once

#include "formats/column/semi_structured.h"

// What Variant, Dynamic and JSON are built from. Each class moves a batch between its streams and memory of its own,
// and hands out or takes the batch's rows one by one, in RowBinary form.

namespace parts {

/// Values, and the structures that describe them, nest no deeper than this.
constexpr size_t max_dynamic_depth = 128;

/// Counts one level of nesting on this thread. Throws past the limit.
class DynamicLevel {
public:
    DynamicLevel();
    DynamicLevel(const DynamicLevel&) = delete;
    DynamicLevel& operator=(const DynamicLevel&) = delete;
    ~DynamicLevel();
};

/// The structure of the sources for one stream, and the way to add to it. Both work without collected structures.
DynamicStructure sources_structure(const Streams& streams, const StreamName& name);
void record_structure(Streams& streams, const StreamName& name, const DynamicStructure& found);

/// One path's values inside the advanced kind of shared JSON data. They lie as in a compact part, but their
/// structures have no statistics, nor the byte that would say so.
class EmbeddedStreams final : public Streams {
public:
    explicit EmbeddedStreams(Stream& all) : all_(all) { compact = true; }
    Stream& get(const StreamName& /*name*/) override { return all_; }
    [[nodiscard]] bool has(const StreamName& /*name*/) const override { return true; }

private:
    Stream& all_;
};

/// Whether a structure goes on with statistics. `optional` is set in the versions that have a byte for this.
bool statistics_follow(const Streams& streams, bool optional, ByteReader& in);

/// A varint count, then a name and a varint for each.
void read_row_counts(ByteReader& in, DynamicStructure::RowCounts& counts);
void write_row_counts(const DynamicStructure::RowCounts& counts, Bytes& out);

/// Appends `count` indexes into a list of `list_size` items, which are stored as narrowly as that allows.
void read_list_indexes(ByteReader& in, uint64_t count, uint64_t list_size, Buffer<uint32_t>& indexes);

class VariantStreams {
public:
    /// `members` are sorted by name.
    VariantStreams(const std::vector<TypePtr>& members, const StreamPath& path, Streams& streams);

    void read_prefix();
    void load(size_t rows);
    [[nodiscard]] uint8_t discriminator(size_t row) const { return discriminators_[row]; }
    /// The column and the row in it that hold a member's next value.
    std::pair<const Column&, size_t> next_value(uint8_t member) {
        return {members_[member].values, members_[member].next++};
    }

    void write_prefix();
    /// Starts a batch of NULLs.
    void start(size_t rows);
    /// Gives a row to a member, and returns the column to append its value to. Rows come in ascending order.
    Column& assign(size_t row, uint8_t member);
    void flush();
    void write_suffix();

private:
    struct Member {
        SerializationPtr serialization;
        Column values;
        size_t next = 0;
    };

    void load_discriminators(size_t rows);

    Streams& streams_;
    StreamName name_;
    Stream& stream_;
    std::vector<Member> members_;
    Bytes discriminators_;
    /// Discriminators come in pieces, and a piece of equal ones is stored as one.
    bool in_pieces_ = false;
    uint64_t left_in_piece_ = 0;
    std::optional<char> whole_piece_;
};

class DynamicStreams {
public:
    DynamicStreams(uint32_t max_types, StreamPath path, Streams& streams);

    void read_prefix();
    void load(size_t rows) { variant_->load(rows); }
    [[nodiscard]] bool is_null(size_t row) const { return variant_->discriminator(row) == null_discriminator; }
    /// Rows are taken in ascending order, and only NULLs may be left out.
    void take_row(size_t row, Bytes& out);

    void write_prefix();
    void start(size_t rows) { variant_->start(rows); }
    void set_row(size_t row, std::string_view value);
    void flush() { variant_->flush(); }
    void write_suffix() { variant_->write_suffix(); }

private:
    void set_members(std::vector<TypePtr> members);

    uint32_t max_types_;
    StreamPath path_;
    Streams& streams_;
    /// Sorted by name. One of them holds the values of all other types, each after its binary type.
    std::vector<TypePtr> members_;
    std::vector<Bytes> encodings_;
    uint8_t shared_ = 0;
    std::optional<VariantStreams> variant_;
};

/// Throws a damaged Error unless `value` is exactly one Dynamic value.
void verify_dynamic_value(std::string_view value);

} // namespace parts
