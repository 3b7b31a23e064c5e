#include "formats/part/packed_file.h"

#include "formats/base/byte_reader.h"
#include "formats/column/streams/unknown_version.h"

#include <algorithm>
#include <array>

// Must agree with ClickHouse's PackedFilesReader.

namespace parts {
namespace {

/// The start of a file, fetched as it is needed: the index is small and the members may not be.
class PackedIndexReader final : public ByteReader {
public:
    explicit PackedIndexReader(const ReadableFile& file) : file_(file), size_(file.size()) {}

    [[nodiscard]] uint64_t file_size() const { return size_; }
    [[nodiscard]] Error damaged(std::string cause) const override {
        return Error::damaged(std::move(cause)).in(file_.path());
    }

private:
    std::string_view fetch() override {
        const size_t count = std::min<uint64_t>(chunk_.size(), size_ - fetched_);
        file_.read(std::exchange(fetched_, fetched_ + count), chunk_.data(), count);
        return {chunk_.data(), count};
    }

    const ReadableFile& file_;
    uint64_t size_;
    uint64_t fetched_ = 0;
    std::array<char, 4096> chunk_{};
};

} // namespace

std::vector<PackedMember> read_packed_index(const ReadableFile& file) {
    PackedIndexReader in(file);
    const auto version = in.read<uint8_t>();
    if (version > 1)
        throw unknown_version(version, "packed files").in(file.path());
    std::vector<PackedMember> members;
    for (const auto count = in.read<uint64_t>(); members.size() < count;) {
        PackedMember& member = members.emplace_back();
        member.name = in.read_string();
        member.offset = in.read<uint64_t>();
        member.size = in.read<uint64_t>();
        if (version == 1)
            in.skip(sizeof(uint64_t)); // The uncompressed size.
        if (member.offset > in.file_size() || member.size > in.file_size() - member.offset)
            throw in.damaged("a member reaches past the end of the file");
    }
    return members;
}

} // namespace parts
