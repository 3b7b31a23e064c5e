#include "formats/column/distinct_keys.h"
#include "formats/column/gather.h"
#include "formats/column/streams/serializations.h"
#include "formats/column/streams/unknown_version.h"

#include <algorithm>

// Must agree with ClickHouse's SerializationLowCardinality.

namespace parts {
namespace {

constexpr uint64_t dictionary_version = 1;
constexpr uint64_t uses_shared_keys = 0x100;
constexpr uint64_t has_local_keys = 0x200;
constexpr uint64_t starts_dictionary = 0x400;
constexpr size_t full_dictionary_keys = 8192;
constexpr size_t full_dictionary_bytes = size_t{4} << 20;
constexpr uint32_t unmapped = UINT32_MAX;

/// Returns the greatest index.
template <class Stored>
uint64_t widen_indexes(const Bytes& stored, Buffer<uint32_t>& out) {
    const auto* from = reinterpret_cast<const Stored*>(stored.data());
    const size_t count = stored.size() / sizeof(Stored);
    out.resize(count);
    uint32_t* target = out.data();
    Stored greatest = 0;
    for (size_t i = 0; i < count; ++i) {
        greatest = std::max(greatest, from[i]);
        target[i] = static_cast<uint32_t>(from[i]);
    }
    return greatest;
}

template <class Stored>
void narrow_indexes(std::span<const uint32_t> indexes, const uint32_t* numbers, Bytes& out) {
    char* target = out.extend(indexes.size() * sizeof(Stored));
#pragma GCC unroll 8
    for (const uint32_t index : indexes) {
        store(target, static_cast<Stored>(numbers[index]));
        target += sizeof(Stored);
    }
}

/// Lists the keys in the order of their first use, and changes their numbers from `unmapped` to 0. Returns how many.
size_t list_first_uses(std::span<const uint32_t> used, std::span<uint32_t> numbers, uint32_t* listed) {
    size_t count = 0;
    // Among many keys, a branch on whether one is new is often guessed wrong.
    if (numbers.size() * 4 > used.size()) {
#pragma GCC unroll 4
        for (const uint32_t index : used) {
            listed[count] = index;
            count += std::exchange(numbers[index], 0) & 1;
        }
        return count;
    }
    const auto is_new = [numbers](uint32_t index) { return numbers[index] == unmapped; };
    for (auto at = used.begin(); count != numbers.size() && (at = std::find_if(at, used.end(), is_new)) != used.end();)
        numbers[listed[count++] = *at] = 0;
    return count;
}

class LowCardinalitySerialization final : public Serialization {
public:
    LowCardinalitySerialization(const TypePtr& type, const StreamPath& path, Streams& streams)
        : nullable_(is_nullable(*type)), compact_(streams.compact), key_type_(bare_type(type)),
          prefix_(streams.get(prefix_name(path))), dictionary_(streams.get(path.name(".dict", key_type_))),
          pieces_(streams.get(path.name(""))), keys_(type->inner()) {}

    void read_prefix() override {
        if (const auto version = prefix_.in().read<uint64_t>(); version != dictionary_version)
            throw unknown_version(version, "the LowCardinality serialization");
    }

    void read(size_t rows, Column& out) override {
        while (rows != 0) {
            if (rows_in_piece_ == 0)
                start_piece();
            const size_t count = std::min<uint64_t>(rows, rows_in_piece_);
            read_indexes(count);
            append_keys(out, keys_, indexes_);
            rows_in_piece_ -= count;
            rows -= count;
        }
    }

    void write_prefix() override { put(prefix_.out(), dictionary_version); }

    void write(const Column& column, size_t begin, size_t end) override {
        write_piece(column.children[0], column.values<uint32_t>().subspan(begin, end - begin));
    }

    std::optional<uint64_t> write_rows(const Column& column, std::span<const uint32_t> rows) override {
        Bytes indexes;
        gather_fixed(column.data, sizeof(uint32_t), rows, indexes);
        write_piece(column.children[0], {reinterpret_cast<const uint32_t*>(indexes.data()), rows.size()});
        return 0;
    }

    void write_suffix() override {
        if (distinct_.size() != 0)
            flush_keys(dictionary_);
    }

private:
    [[nodiscard]] StreamName prefix_name(const StreamPath& path) const {
        StreamName name = path.name(".dict", key_type_);
        name.is_prefix = true;
        return name;
    }

    Column& plain_keys() { return nullable_ ? keys_.children[0] : keys_; }

    void read_keys(ByteReader& in) {
        const auto count = in.read<uint64_t>();
        if (key_type_->id == TypeId::String)
            read_prefixed_strings(in, count, plain_keys());
        else
            in.read_into(plain_keys().data, count, key_type_->width);
    }

    /// Keeps the first `count` keys.
    void truncate_keys(size_t count) {
        Column& keys = plain_keys();
        if (key_type_->id == TypeId::String)
            keys.offsets.resize(count + 1);
        keys.data.resize(key_type_->id == TypeId::String ? keys.offsets.back() : count * key_type_->width);
    }

    void start_piece() {
        ByteReader& in = pieces_.in();
        const auto flags = in.read<uint64_t>();
        if ((flags & ~(uses_shared_keys | has_local_keys | starts_dictionary)) > 3)
            throw in.damaged("a LowCardinality piece has unknown flags");
        index_width_ = size_t{1} << (flags & 3);
        const bool shared = (flags & uses_shared_keys) != 0;
        if (!shared || (flags & starts_dictionary) != 0)
            shared_keys_ = 0;
        truncate_keys(shared_keys_);
        if (shared && shared_keys_ == 0) {
            read_keys(dictionary_.in());
            shared_keys_ = plain_keys().size();
        }
        if ((flags & has_local_keys) != 0)
            read_keys(in);
        if (nullable_) {
            keys_.data.clear();
            keys_.data.append_zeros(plain_keys().size());
            if (!keys_.data.empty())
                keys_.data[0] = 1;
        }
        rows_in_piece_ = in.read<uint64_t>();
    }

    void read_indexes(size_t count) {
        ByteReader& in = pieces_.in();
        stored_indexes_.clear();
        in.read_into(stored_indexes_, count, index_width_);
        uint64_t greatest = 0;
        switch (index_width_) {
        case 1: greatest = widen_indexes<uint8_t>(stored_indexes_, indexes_); break;
        case 2: greatest = widen_indexes<uint16_t>(stored_indexes_, indexes_); break;
        case 4: greatest = widen_indexes<uint32_t>(stored_indexes_, indexes_); break;
        default: greatest = widen_indexes<uint64_t>(stored_indexes_, indexes_);
        }
        if (count != 0 && greatest >= keys_.size())
            throw in.damaged("a LowCardinality index lies outside its dictionary");
    }

    void write_piece(const Column& keys, std::span<const uint32_t> indexes) {
        dictionary_.out();
        Bytes& out = pieces_.out();
        if (indexes.empty())
            return;
        const bool starts = distinct_.size() == 0;
        number_keys(keys, indexes);
        const uint64_t width_code = (key_count() > 0x100 ? 1 : 0) + (key_count() > 0x10000 ? 1 : 0);
        put(out, width_code | (compact_ ? has_local_keys : uses_shared_keys) | (starts ? starts_dictionary : 0));
        if (compact_)
            flush_keys(pieces_);
        put<uint64_t>(out, indexes.size());
        if (width_code == 0)
            narrow_indexes<uint8_t>(indexes, indexes_.data(), out);
        else if (width_code == 1)
            narrow_indexes<uint16_t>(indexes, indexes_.data(), out);
        else
            narrow_indexes<uint32_t>(indexes, indexes_.data(), out);
        if (distinct_.size() >= full_dictionary_keys || distinct_.memory_bytes() >= full_dictionary_bytes)
            flush_keys(dictionary_);
    }

    /// NULL has number 0 and no entry of its own.
    [[nodiscard]] size_t key_count() const { return distinct_.size() + (nullable_ ? 1 : 0); }

    /// Leaves in `indexes_` the written number of each key that `used` names.
    void number_keys(const Column& keys, std::span<const uint32_t> used) {
        if (distinct_.size() == 0)
            distinct_.insert(std::string(key_type_->width, '\0'));
        indexes_.resize(keys.size());
        std::ranges::fill(indexes_, unmapped);
        uint32_t* const numbers = indexes_.data();
        Buffer<uint32_t> met(keys.size() + 1);
        size_t count = list_first_uses(used, indexes_, met.data());
        if (nullable_)
            count = std::remove_if(&met[0], &met[count], [&](uint32_t key) { return keys.data[key] != 0; }) - &met[0];
        Buffer<uint32_t> inserted(count);
        distinct_.insert_rows(nullable_ ? keys.children[0] : keys, {met.data(), count}, inserted.data());
        for (size_t i = 0; i < count; ++i)
            numbers[met[i]] = inserted[i] + (nullable_ ? 1 : 0);
    }

    void flush_keys(Stream& stream) {
        Bytes& out = stream.out();
        const auto put_key = key_type_->id == TypeId::String ? put_string : put_bytes;
        put<uint64_t>(out, key_count());
        if (nullable_)
            put_key(out, distinct_[0]);
        if (key_type_->id == TypeId::String) {
            write_prefixed_strings(distinct_.column(), 0, distinct_.size(), out);
            stream.note_strings(distinct_.column().offsets, true);
        } else {
            put_bytes(out, view(distinct_.column().data));
        }
        distinct_.clear();
    }

    bool nullable_;
    bool compact_;
    TypePtr key_type_;
    Stream& prefix_;
    Stream& dictionary_;
    Stream& pieces_;
    Buffer<uint32_t> indexes_;

    Column keys_; ///< The shared keys, then the piece's own.
    size_t shared_keys_ = 0;
    uint64_t rows_in_piece_ = 0;
    size_t index_width_ = 1;
    Bytes stored_indexes_;

    DistinctKeys distinct_; ///< The dictionary being written. The type's default comes first.
};

} // namespace

SerializationPtr make_low_cardinality_serialization(const TypePtr& type, const StreamPath& path, Streams& streams) {
    return std::make_unique<LowCardinalitySerialization>(type, path, streams);
}

} // namespace parts
