#pragma once

#include "formats/base/buffer.h"
#include "formats/base/error.h"

#include <string>

namespace parts {

/// Reads untrusted bytes in order, from memory or (in a subclass) chunk by chunk.
/// Reading past the end throws a damaged Error. Memory grows only as bytes really arrive,
/// so a wrong length cannot cause a large allocation.
class ByteReader {
public:
    ByteReader() = default;
    /// `bytes` outlives the reader.
    explicit ByteReader(std::string_view bytes) : position_(bytes.data()), end_(bytes.data() + bytes.size()) {}
    ByteReader(const ByteReader&) = delete;
    ByteReader& operator=(const ByteReader&) = delete;
    virtual ~ByteReader() = default;

    template <class T>
    T read() {
        T value;
        if (buffered().size() >= sizeof(T)) {
            std::memcpy(&value, position_, sizeof(T));
            position_ += sizeof(T);
        } else {
            read_exact(reinterpret_cast<char*>(&value), sizeof(T));
        }
        return value;
    }
    uint64_t read_varint() {
        if (position_ != end_ && static_cast<uint8_t>(*position_) < 0x80)
            return static_cast<uint8_t>(*position_++);
        return read_long_varint();
    }
    /// A varint length, then the bytes.
    std::string read_string();
    void read_exact(char* out, size_t count);
    /// Appends `count` items of `width` bytes.
    void read_into(Bytes& out, uint64_t count, uint64_t width = 1) {
        if (const uint64_t bytes = total_bytes(count, width); bytes <= buffered().size())
            out.append(std::exchange(position_, position_ + bytes), bytes);
        else
            read_chunks(&out, bytes);
    }
    void skip(uint64_t count, uint64_t width = 1) {
        if (const uint64_t bytes = total_bytes(count, width); bytes <= buffered().size())
            position_ += bytes;
        else
            read_chunks(nullptr, bytes);
    }
    bool at_end() { return position_ == end_ && !next_chunk(); }

    /// The bytes that can be read without fetching another chunk, and the way to consume some of them.
    [[nodiscard]] std::string_view buffered() const { return {position_, static_cast<size_t>(end_ - position_)}; }
    void advance(size_t count) { position_ += count; }

    /// Appends to `out` every byte that `parse` consumes. For values whose length only a parser knows.
    template <class Parse>
    void record(Bytes& out, Parse&& parse) {
        const Recording recording(*this, out);
        parse();
        flush_recording();
    }

    /// Within `record`: the size that `out` will have with all bytes consumed so far.
    [[nodiscard]] size_t recorded_size() const { return recording_->size() + (position_ - recorded_to_); }

    /// An error that says where the reader stands.
    [[nodiscard]] virtual Error damaged(std::string cause) const { return Error::damaged(std::move(cause)); }

protected:
    /// The next non-empty chunk, valid until the following call; empty at the end.
    virtual std::string_view fetch() { return {}; }
    void set_buffered(std::string_view bytes) {
        position_ = bytes.data();
        end_ = bytes.data() + bytes.size();
    }

private:
    struct Recording {
        Recording(ByteReader& from, Bytes& out) : reader(from) {
            reader.recording_ = &out;
            reader.recorded_to_ = reader.position_;
        }
        Recording(const Recording&) = delete;
        Recording& operator=(const Recording&) = delete;
        ~Recording() { reader.recording_ = nullptr; }
        ByteReader& reader;
    };

    bool next_chunk();
    void flush_recording();
    uint64_t read_long_varint();
    std::string_view take_some(uint64_t at_most);
    /// `out` may be null.
    void read_chunks(Bytes* out, uint64_t bytes);
    [[noreturn]] void throw_impossible_length() const;
    [[nodiscard]] uint64_t total_bytes(uint64_t count, uint64_t width) const {
        uint64_t bytes = 0;
        if (__builtin_mul_overflow(count, width, &bytes))
            throw_impossible_length();
        return bytes;
    }

    const char* position_ = nullptr;
    const char* end_ = nullptr;
    Bytes* recording_ = nullptr;
    const char* recorded_to_ = nullptr;
};

} // namespace parts
