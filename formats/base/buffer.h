#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>
#include <utility>

namespace parts {

/// Bytes that may be read or overwritten past the end of any allocated Buffer, so that loops can move whole words.
constexpr size_t buffer_padding = 64;

/// Reallocates to hold at least `items` of `item_size` bytes and the padding, and raises `capacity` to what it now
/// holds. The first `kept` items stay. The memory counts against the budget. Throws std::bad_alloc.
void* reallocate_padded(void* memory, size_t kept, size_t items, size_t item_size, size_t& capacity);
void free_padded(void* memory) noexcept;

/// A vector of plain values that does not initialize what it adds.
template <class T>
class Buffer {
public:
    Buffer() = default;
    explicit Buffer(size_t count) { resize(count); }
    Buffer(const Buffer& other) { append(other.data(), other.size()); }
    Buffer(Buffer&& other) noexcept { swap(other); }
    Buffer& operator=(Buffer other) noexcept {
        swap(other);
        return *this;
    }
    ~Buffer() {
        if (items_ != nullptr)
            free_padded(items_);
    }

    void swap(Buffer& other) noexcept {
        std::swap(items_, other.items_);
        std::swap(size_, other.size_);
        std::swap(capacity_, other.capacity_);
    }

    [[nodiscard]] size_t size() const { return size_; }
    [[nodiscard]] size_t capacity() const { return capacity_; }
    [[nodiscard]] bool empty() const { return size_ == 0; }
    T* data() { return items_; }
    [[nodiscard]] const T* data() const { return items_; }
    T* begin() { return items_; }
    T* end() { return items_ + size_; }
    [[nodiscard]] const T* begin() const { return items_; }
    [[nodiscard]] const T* end() const { return items_ + size_; }
    T& operator[](size_t i) { return items_[i]; }
    const T& operator[](size_t i) const { return items_[i]; }
    [[nodiscard]] const T& back() const { return items_[size_ - 1]; }

    void clear() { size_ = 0; }
    void reserve(size_t count) {
        if (count > capacity_ || items_ == nullptr)
            items_ = static_cast<T*>(reallocate_padded(items_, size_, count, sizeof(T), capacity_));
    }
    void resize(size_t count) {
        reserve(count);
        size_ = count;
    }
    /// Adds `count` uninitialized items and returns the first.
    T* extend(size_t count) {
        resize(size_ + count);
        return items_ + size_ - count;
    }
    void push_back(T item) { *extend(1) = item; }
    /// `items` must not point into this buffer.
    void append(const T* items, size_t count) {
        if (count != 0)
            std::memcpy(extend(count), items, count * sizeof(T));
    }
    void append_zeros(size_t count) { std::memset(extend(count), 0, count * sizeof(T)); }

private:
    T* items_ = nullptr;
    size_t size_ = 0;
    size_t capacity_ = 0;
};

using Bytes = Buffer<char>;

inline std::string_view view(const Bytes& bytes) {
    return {bytes.data(), bytes.size()};
}

/// A little-endian value at any alignment.
template <class T>
T load(const char* at) {
    T value;
    std::memcpy(&value, at, sizeof(T));
    return value;
}

template <class T>
void store(char* at, T value) {
    std::memcpy(at, &value, sizeof(T));
}

template <class T>
void put(Bytes& out, T value) {
    store(out.extend(sizeof(T)), value);
}

inline void put_bytes(Bytes& out, std::string_view bytes) {
    out.append(bytes.data(), bytes.size());
}

inline void put_varint(Bytes& out, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        out.push_back(static_cast<char>(value | 0x80));
    out.push_back(static_cast<char>(value));
}

/// A varint length, then the bytes.
inline void put_string(Bytes& out, std::string_view text) {
    put_varint(out, text.size());
    put_bytes(out, text);
}

} // namespace parts
