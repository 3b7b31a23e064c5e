#include "formats/part/packed_part.h"

#include "formats/base/quoting.h"
#include "formats/part/packed_file.h"
#include "formats/storage/file_system.h"

#include <algorithm>

namespace parts {
namespace {

class UnpackedPart final : public FileSystem {
public:
    UnpackedPart(Storage outer, std::string directory) : outer_(std::move(outer)), directory_(std::move(directory)) {
        const std::string prefix = directory_ + '/';
        const std::shared_ptr<const ReadableFile> packed = outer_.open(prefix + std::string(packed_part_file));
        for (const PackedMember& member : read_packed_index(*packed))
            if (!is_plain_file_name(member.name) ||
                !members_.emplace(prefix + member.name, FilePiece{packed, member.offset, member.size}).second)
                throw Error::damaged("a member cannot have the name " + quote(member.name)).in(packed->path());
    }

    [[nodiscard]] StorageTraits traits() const override { return outer_.traits(); }

    [[nodiscard]] EntryKind kind_of(const std::string& path) const override {
        return members_.contains(path) ? EntryKind::file : outer_.files().kind_of(path);
    }

    [[nodiscard]] std::vector<DirectoryEntry> list(const std::string& directory) const override {
        std::vector<DirectoryEntry> entries = outer_.list(directory);
        if (directory != directory_)
            return entries;
        std::erase_if(entries, [&](const DirectoryEntry& entry) {
            return entry.name == packed_part_file || members_.contains(directory + '/' + entry.name);
        });
        for (const auto& [path, member] : members_)
            entries.push_back({base_name(path)});
        std::ranges::sort(entries, {}, &DirectoryEntry::name);
        return entries;
    }

    [[nodiscard]] std::optional<uint64_t> file_size(const std::string& path) const override {
        const auto member = members_.find(path);
        return member != members_.end() ? member->second.size : outer_.file_size(path);
    }

    [[nodiscard]] std::shared_ptr<const ReadableFile> open(const std::string& path) const override {
        const auto member = members_.find(path);
        return member != members_.end() ? join_pieces(path, {member->second}) : outer_.open(path);
    }

    void expect_reading(const std::string& path) const override {
        outer_.files().expect_reading(members_.contains(path) ? directory_ : path);
    }

private:
    Storage outer_;
    std::string directory_;
    std::map<std::string, FilePiece> members_; ///< By their whole paths.
};

} // namespace

Storage with_unpacked_part(const Storage& storage, const std::string& directory) {
    return Storage(std::make_shared<const UnpackedPart>(storage, directory));
}

} // namespace parts
