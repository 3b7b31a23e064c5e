#include "lib/advise/storage/codec_candidates.h"

namespace parts {
namespace {

/// Codecs that prepare numbers for a general-purpose one.
std::vector<std::string> transforms_for(const Type& leaf, bool has_gcd) {
    if (leaf.id == TypeId::Float32 || leaf.id == TypeId::Float64)
        return {"Delta", "Gorilla"};
    const bool is_time = leaf.id == TypeId::Date || leaf.id == TypeId::DateTime || leaf.id == TypeId::DateTime64;
    const bool is_number = leaf.is_integer() || leaf.id == TypeId::Decimal;
    if (leaf.width > sizeof(uint64_t) || leaf.aggregate)
        return {};
    if (leaf.id == TypeId::Date32 || leaf.id == TypeId::IPv4)
        return {"Delta"};
    if (!is_time && !is_number)
        return {};
    std::vector<std::string> transforms{"Delta", "T64", "DoubleDelta"};
    if (has_gcd && leaf.width >= sizeof(uint32_t))
        transforms.insert(transforms.end(), {"GCD", "GCD, Delta"});
    return transforms;
}

} // namespace

const Type& leaf_type(const Type& type) {
    return type.id == TypeId::Array || type.id == TypeId::Nullable ? leaf_type(*type.inner()) : type;
}

std::vector<CodecChain> codec_candidates(const Type& type, bool has_gcd) {
    const std::vector<std::string> transforms = transforms_for(leaf_type(type), has_gcd);
    std::vector<CodecChain> chains;
    for (const char* general : {"LZ4", "ZSTD(1)"}) {
        chains.push_back(CodecChain::parse(general));
        for (const std::string& transform : transforms)
            chains.push_back(CodecChain::parse(transform + ", " + general));
    }
    chains.push_back(CodecChain::parse("ZSTD(3)"));
    return chains;
}

} // namespace parts
