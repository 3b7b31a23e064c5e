// A data.packed file. Every member that it lists must lie in the part's directory and be readable.

#include "formats/part/packed_part.h"
#include "formats/storage/file_system.h"
#include "tests/fuzz/target.h"

void parts::fuzz(std::string_view input) {
    class PackedDirectory final : public FileSystem {
    public:
        explicit PackedDirectory(std::string_view bytes)
            : file_(file_in_memory("/part/data.packed", std::string(bytes))) {}

        [[nodiscard]] StorageTraits traits() const override { return {}; }
        [[nodiscard]] EntryKind kind_of(const std::string&) const override { return EntryKind::missing; }
        [[nodiscard]] std::vector<DirectoryEntry> list(const std::string&) const override { return {}; }
        [[nodiscard]] std::optional<uint64_t> file_size(const std::string&) const override { return std::nullopt; }
        [[nodiscard]] std::shared_ptr<const ReadableFile> open(const std::string&) const override { return file_; }

    private:
        std::shared_ptr<const ReadableFile> file_;
    };
    const Storage part = with_unpacked_part(Storage(std::make_shared<const PackedDirectory>(input)), "/part");
    for (const DirectoryEntry& entry : part.list("/part")) {
        require(is_plain_file_name(entry.name));
        require(part.read("/part/" + entry.name).size() == part.file_size("/part/" + entry.name));
    }
}
