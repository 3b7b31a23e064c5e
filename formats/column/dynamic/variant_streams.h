#pragma once

#include "formats/column/dynamic/semi_structured.h"

// What the serializations of Variant, Dynamic and JSON are built from. They write split columns only, and split what
// comes as rows. They read into a split column directly, and otherwise load a batch and hand out its rows one by one.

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

/// What the writers of `streams` choose from. All three work without settings and without structures.
const DynamicSettings& settings_of(const Streams& streams);
WrittenForms written_forms(const Streams& streams);
ChosenNames choose_names(const Streams& streams, const std::string& place, size_t own_limit, size_t shared_limit);

/// The streams of one path inside the advanced kind of shared JSON data. They lie as in a compact part, but their
/// structures have no statistics, nor the byte that would say so.
class EmbeddedStreams : public Streams {
public:
    EmbeddedStreams() { compact = true; }
    [[nodiscard]] bool has(const StreamName& /*name*/) const override { return true; }
};

/// Whether a structure of this generation goes on with statistics. Each also passes the byte that says so.
bool read_statistics_flag(const Streams& streams, Generation generation, ByteReader& in);
bool write_statistics_flag(const Streams& streams, Generation generation, Bytes& out);

/// A varint count, then a name and a varint for each.
void read_row_counts(ByteReader& in, RowCounts& counts);
void write_row_counts(const RowCounts& counts, Bytes& out);

/// Indexes into a list of `list_size` items are stored as narrowly as that allows. Reading appends `count` of them.
void read_list_indexes(ByteReader& in, uint64_t count, uint64_t list_size, Buffer<uint32_t>& indexes);
void write_list_indexes(std::span<const uint32_t> indexes, uint64_t list_size, Bytes& out);

/// A serialization that learns its split type in `write_prefix`.
class SplitSerialization : public Serialization {
public:
    [[nodiscard]] TypePtr split_type(const TypePtr& /*type*/) const final { return split_; }
    void write(const Column& column, size_t begin, size_t end) final;

protected:
    virtual void write_split(const Column& column, size_t begin, size_t end) = 0;

    TypePtr split_;
};

class VariantStreams {
public:
    /// `members` are sorted by name.
    VariantStreams(const std::vector<TypePtr>& members, const StreamPath& path, Streams& streams);

    void read_prefix();
    /// Starts a batch. One of the two ways to read its values follows.
    void load_discriminators(size_t rows);
    [[nodiscard]] size_t rows_of(size_t member) const { return members_[member].rows; }
    /// Appends the batch to a split column, in which `places` has the discriminator of each member that has rows.
    void read_values(std::span<const uint8_t> places, Column& out);
    void load_values();
    [[nodiscard]] uint8_t discriminator(size_t row) const { return discriminators_[row]; }
    /// The column and the row in it that hold a member's next loaded value.
    std::pair<const Column&, size_t> next_value(uint8_t member) {
        return {members_[member].values, members_[member].next++};
    }

    /// Returns the split types of the members.
    std::vector<TypePtr> write_prefix();
    void write(const Column& split, size_t begin, size_t end);
    void write_suffix();

private:
    struct Member {
        SerializationPtr serialization;
        Column values;
        size_t rows = 0;
        size_t next = 0;
    };

    void read_pieces(ByteReader& in, size_t rows);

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

class DynamicSerialization final : public SplitSerialization {
public:
    DynamicSerialization(TypePtr type, StreamPath path, Streams& streams)
        : type_(std::move(type)), path_(std::move(path)), streams_(streams) {}

    void read_prefix() override;
    void read(size_t rows, Column& out) override;
    void load(size_t rows);
    [[nodiscard]] bool is_null(size_t row) const { return variant_->discriminator(row) == null_discriminator; }
    /// Appends a loaded row in RowBinary form. Rows are taken in ascending order, and only NULLs may be left out.
    void take_row(size_t row, Bytes& out);

    void write_prefix() override;
    void write_suffix() override { variant_->write_suffix(); }

private:
    void write_split(const Column& column, size_t begin, size_t end) override { variant_->write(column, begin, end); }
    void set_members(std::vector<TypePtr> members);
    void read_split(size_t rows, Column& out);

    TypePtr type_;
    StreamPath path_;
    Streams& streams_;
    /// Sorted by name. One of them holds the values of all other types, each after its binary type.
    std::vector<TypePtr> members_;
    std::vector<std::string> encodings_;
    uint8_t shared_ = 0;
    std::optional<VariantStreams> variant_;
};

/// Runs `consume` on a reader of memory, and returns the bytes that it took.
template <class Consume>
std::string_view consumed_by(ByteReader& in, Consume&& consume) {
    const std::string_view before = in.buffered();
    consume();
    return before.substr(0, before.size() - in.buffered().size());
}

/// Passes the value of one path in a row of the type `json`.
void skip_path_value(ByteReader& in, const Type& json, std::string_view path);
/// Throws a damaged Error unless `value` is exactly one Dynamic value.
void verify_dynamic_value(std::string_view value);
Error overlong_dynamic_value();

} // namespace parts
