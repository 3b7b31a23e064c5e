#include "lib/index/kinds/filter_bits.h"

namespace parts {

Column used_keys(const Column& dictionary, size_t begin, size_t end) {
    const Column& keys = dictionary.children[0];
    const auto indexes = dictionary.values<uint32_t>().subspan(begin, end - begin);
    if (keys.size() >= indexes.size())
        return take(keys, indexes);
    std::vector<uint8_t> is_used(keys.size());
    for (const uint32_t key : indexes)
        is_used[key] = 1;
    Buffer<uint32_t> used;
    for (uint32_t key = 0; key < is_used.size(); ++key)
        if (is_used[key] != 0)
            used.push_back(key);
    return take(keys, used);
}

} // namespace parts
