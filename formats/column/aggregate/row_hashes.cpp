#include "formats/column/aggregate/row_hashes.h"

#include "formats/base/hash.h"

#include <algorithm>

namespace parts {
namespace {

/// A lone Tuple counts as its elements.
std::vector<const Column*> hashed_columns(Arguments arguments) {
    if (arguments.size() != 1 || arguments[0]->type->layout != Layout::tuple)
        return {arguments.begin(), arguments.end()};
    std::vector<const Column*> elements;
    for (const Column& element : arguments[0]->children)
        elements.push_back(&element);
    return elements;
}

Buffer<uint64_t> composite_words(Arguments arguments) {
    const std::vector<const Column*> columns = hashed_columns(arguments);
    Buffer<uint64_t> words(arguments[0]->size());
    if (!std::ranges::all_of(columns, [](const Column* column) { return is_contiguous(*column->type); })) {
        const Bytes hashes = row_sip_hashes(UniqInput::composite, arguments);
        for (size_t row = 0; row < words.size(); ++row)
            words[row] = load<uint64_t>(&hashes[row * sizeof(Hash128)]);
        return words;
    }
    for (size_t i = 0; i < columns.size(); ++i) {
        for (size_t row = 0; row < words.size(); ++row) {
            const uint64_t hash = city_hash64(contiguous_bytes(*columns[i], row));
            words[row] = i == 0 ? hash : hash_pair(hash, words[row]);
        }
    }
    return words;
}

} // namespace

UniqInput uniq_input(const AggregateRequest& call) {
    call.require(std::max<size_t>(call.arguments.size(), 1), has_flat_form);
    const Type& type = *call.arguments[0];
    if (call.arguments.size() > 1)
        return UniqInput::composite;
    if (type.is_string() || type.id == TypeId::IPv6)
        return UniqInput::text;
    if (is_basic_number(type) || type.id == TypeId::Date32 || type.id == TypeId::IPv4 || type.id == TypeId::UUID)
        return type.width > 8 ? UniqInput::wide_number : UniqInput::number;
    return UniqInput::composite;
}

Buffer<uint64_t> row_words(UniqInput input, Arguments arguments) {
    const Column& first = *arguments[0];
    if (input == UniqInput::number)
        return load_numbers<uint64_t>(first);
    if (input == UniqInput::composite)
        return composite_words(arguments);
    // The top word of a 256-bit integer does not reach ClickHouse's hash.
    Buffer<uint64_t> words(first.size());
    for (size_t row = 0; row < words.size(); ++row)
        words[row] = input == UniqInput::text ? city_hash64(first.bytes_at(row))
                                              : mix64(fold_words(first.bytes_at(row).substr(0, 24)));
    return words;
}

Bytes narrow_words(const Buffer<uint64_t>& words, size_t width) {
    Bytes items;
    items.append_zeros(words.size() * width);
    // Each word's high bytes are overwritten by the next, or land in the padding.
    for (size_t row = 0; row < words.size(); ++row)
        store(&items[row * width], words[row]);
    return items;
}

Bytes row_sip_hashes(UniqInput input, Arguments arguments) {
    Bytes hashes;
    Bytes flat;
    for (size_t row = 0; row < arguments[0]->size(); ++row) {
        if (input != UniqInput::composite) {
            put(hashes, sip_hash128(arguments[0]->bytes_at(row)));
            continue;
        }
        flat.clear();
        for (const Column* argument : arguments)
            write_flat(*argument, row, flat);
        put(hashes, sip_hash128(view(flat)));
    }
    return hashes;
}

} // namespace parts
