#pragma once

#include "lib/index/kinds/text/analyzer.h"
#include "lib/index/kinds/text/postings.h"

namespace parts {

/// The first eight bytes of a token, filled up with zeros. Reads eight bytes.
inline uint64_t token_head(std::string_view token) {
    const auto word = load<uint64_t>(token.data());
    return token.size() >= 8 ? word : word & ((uint64_t{1} << 8 * token.size()) - 1);
}

/// Turns the tokens of rows into the rows of tokens, for as many as a processor's cache holds.
class Inverter {
public:
    Inverter();

    /// `first_row` is that of the column which `rows` came from. Batches come in the order of their rows.
    void add(const RowTokens& rows, uint64_t first_row);
    [[nodiscard]] bool is_full() const;

    enum class Order : uint8_t { any, by_token };
    /// Visits each token once, and forgets them all.
    void drain(Order order, const std::function<void(std::string_view, Postings)>& visit);

private:
    struct Slot {
        uint64_t head = 0;
        uint32_t length = 0; ///< 0 marks a free slot.
        uint32_t number = 0;
    };
    struct Known {
        uint32_t rows = 0;
        uint32_t last_row = UINT32_MAX;
    };
    struct Occurrence {
        uint32_t number = 0;
        uint32_t row = 0;
    };

    [[nodiscard]] std::string_view token(size_t number) const {
        return {texts_.data() + ends_[number], ends_[number + 1] - ends_[number]};
    }
    uint32_t number_of(std::string_view text, uint64_t hash);
    void reserve(size_t tokens);
    void sort_numbers(Buffer<uint64_t>& numbers) const;

    Buffer<Slot> slots_;
    Bytes texts_;
    Buffer<uint64_t> ends_;
    Buffer<Known> known_;
    Buffer<Occurrence> occurrences_;
    Buffer<uint64_t> hashes_;
};

} // namespace parts
