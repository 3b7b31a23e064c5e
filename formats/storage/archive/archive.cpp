#include "formats/storage/archive/archive.h"

#include "formats/storage/archive/unpacked_bytes.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>

namespace parts {
namespace {

/// Whether a member may be needed to list and describe parts. A backup may name its members by their checksums.
bool may_describe_parts(const std::string& name, uint64_t size) {
    const std::string file = base_name(name);
    if (file == ".backup")
        return size <= max_whole_file_bytes;
    const size_t dot = file.rfind('.');
    const std::string extension = dot == std::string::npos ? "" : file.substr(dot + 1);
    constexpr std::array describing{"txt", "sql", "json", "dat", "xml", "cidx"};
    const bool describes = std::ranges::find(describing, extension) != describing.end() ||
                           extension.find("mrk") != std::string::npos ||
                           (extension == "idx" && !file.starts_with("skp_idx_"));
    if (describes && !file.starts_with("skp_idx_"))
        return size <= 64 << 20;
    return size <= (extension.empty() ? 64 << 10 : 4 << 10);
}

/// Empty if the name leads outside the archive.
std::string member_path(std::string_view name) {
    while (name.starts_with("./") || name.starts_with('/'))
        name.remove_prefix(name.find('/') + 1);
    if (name.ends_with('/'))
        name.remove_suffix(1);
    return is_plain_relative_path(name) ? std::string(name) : "";
}

class ArchiveFiles final : public FileSystem, public std::enable_shared_from_this<ArchiveFiles> {
public:
    struct Member {
        size_t position = 0; ///< That of a stream which stands at it.
        uint64_t size = 0;
        std::atomic<bool> is_expected = false;
        /// Set after one of the two below, which then stay as they are.
        std::atomic<bool> is_settled = false;
        FilePiece bytes;
        std::unique_ptr<Error> failure;
    };

    ArchiveFiles(std::string path, std::shared_ptr<UnpackedBytes> unpacked)
        : path_(std::move(path)), unpacked_(std::move(unpacked)) {
        const std::shared_ptr<const ReadableFile> file = Storage().open(path_);
        stream_.emplace(path_);
        while (const std::optional<ArchiveStream::Header> header = stream_->next())
            add(*header, file);
        stream_.reset();
    }

    [[nodiscard]] StorageTraits traits() const override { return {.is_backup = true, .has_local_directories = false}; }
    [[nodiscard]] EntryKind kind_of(const std::string& path) const override {
        return names_.kind_of(path_below(path, path_));
    }
    [[nodiscard]] std::vector<DirectoryEntry> list(const std::string& directory) const override {
        return names_.list(path_below(directory, path_));
    }
    [[nodiscard]] std::optional<uint64_t> file_size(const std::string& path) const override {
        const Member* member = find(path);
        return member != nullptr ? std::optional(member->size) : std::nullopt;
    }
    [[nodiscard]] std::shared_ptr<const ReadableFile> open(const std::string& path) const override;

    void expect_reading(const std::string& path) const override {
        names_.visit_within(path_below(path, path_), [&](Member* member) {
            if (member != nullptr && !member->is_expected.exchange(true) && !member->is_settled) {
                const std::lock_guard lock(mutex_);
                last_expected_ = std::max(last_expected_, member->position);
            }
        });
    }

    const FilePiece& bytes_of(Member& wanted) const {
        while (!wanted.is_settled) {
            // Taken for one member at a time, so that a thread whose own has come by goes on.
            const std::lock_guard lock(mutex_);
            if (!wanted.is_settled)
                step_towards(wanted);
        }
        if (wanted.failure)
            throw Error(*wanted.failure);
        return wanted.bytes;
    }

private:
    [[nodiscard]] Member* find(const std::string& path) const {
        Member* const* member = names_.find_file(path_below(path, path_));
        return member != nullptr ? *member : nullptr;
    }

    void add(const ArchiveStream::Header& header, const std::shared_ptr<const ReadableFile>& file) {
        Member& member = members_.emplace_back();
        member.position = members_.size();
        member.size = header.size;
        const std::string name = member_path(header.name);
        if (name.empty())
            return;
        // What a link led to is not here. As an empty directory, a part that was one is missed, and not passed over.
        if (header.is_directory || header.is_symlink) {
            names_[name + '/'] = nullptr;
        } else if (!header.link_target.empty()) {
            if (Member* target = find(path_ + '/' + member_path(header.link_target)))
                names_[name] = target;
        } else if (header.is_file) {
            names_[name] = &member;
            if (header.offset)
                place(member, {file, *header.offset, header.size});
            else if (may_describe_parts(name, header.size))
                unpack(member);
        }
    }

    void place(Member& member, FilePiece bytes) const {
        if (bytes.size > bytes.file->size() - std::min(bytes.offset, bytes.file->size()))
            throw Error::damaged("the archive is cut short", "copy it again, or use another backup").in(path_);
        member.bytes = std::move(bytes);
        member.is_settled = true;
    }

    /// The stream stands at the member, and does so afterwards.
    void unpack(Member& member) const {
        try {
            member.bytes = unpacked_->keep(*stream_, member.size);
        } catch (const Error& error) {
            // In a zip file the other members may be sound.
            const bool can_go_on = error.kind == ErrorKind::damaged && stream_->can_skip();
            stream_.reset();
            if (!can_go_on)
                throw;
            member.failure = std::make_unique<Error>(error);
            for (stream_.emplace(path_); stream_->position() < member.position;)
                advance();
        }
        member.is_settled = true;
    }

    void advance() const {
        if (!stream_->next())
            throw Error::unreadable("the archive changed while it was read", "run the command again").in(path_);
    }

    void step_towards(Member& wanted) const try {
        if (stream_failure_)
            throw Error(*stream_failure_);
        if (!stream_ || stream_->position() >= wanted.position)
            stream_.emplace(path_);
        advance();
        Member& member = members_[stream_->position() - 1];
        if (!member.is_settled && (member.is_expected || &member == &wanted))
            unpack(member);
        // Thousands of archives may be open, and a decoder holds megabytes.
        if (&member == &wanted && member.position >= last_expected_)
            stream_.reset();
    } catch (const Error& error) {
        stream_failure_ = error;
        throw;
    }

    std::string path_;
    std::shared_ptr<UnpackedBytes> unpacked_;
    mutable std::deque<Member> members_;
    FileTree<Member*> names_;

    mutable std::mutex mutex_;
    mutable std::optional<ArchiveStream> stream_;
    mutable std::optional<Error> stream_failure_;
    mutable size_t last_expected_ = 0;
};

class MemberFile final : public ReadableFile {
public:
    MemberFile(std::string path, std::shared_ptr<const ArchiveFiles> archive, ArchiveFiles::Member& member)
        : ReadableFile(std::move(path)), archive_(std::move(archive)), member_(member) {}

    [[nodiscard]] uint64_t size() const override { return member_.size; }

    void read(uint64_t offset, char* out, size_t count) const override {
        require_within_file(*this, offset, count);
        const FilePiece& bytes = archive_->bytes_of(member_);
        bytes.file->read(bytes.offset + offset, out, count);
    }

private:
    std::shared_ptr<const ArchiveFiles> archive_;
    ArchiveFiles::Member& member_;
};

std::shared_ptr<const ReadableFile> ArchiveFiles::open(const std::string& path) const {
    Member* member = find(path);
    if (member == nullptr)
        throw no_such_file(path);
    return std::make_shared<const MemberFile>(path, shared_from_this(), *member);
}

} // namespace

bool looks_like_archive(const std::string& path) {
    using namespace std::string_view_literals;
    constexpr size_t tar_magic_offset = 257;
    constexpr std::array magics{"PK\3\4"sv,           "\x1F\x8B"sv,        "BZh"sv, "\xFD\x37zXZ"sv, "\x5D\0\0"sv,
                                "\x28\xB5\x2F\xFD"sv, "\x04\x22\x4D\x18"sv};
    std::string start(std::min<uint64_t>(Storage().file_size(path).value_or(0), 512), '\0');
    InputFile(path).read(0, start.data(), start.size());
    return std::ranges::any_of(magics, [&](std::string_view magic) { return start.starts_with(magic); }) ||
           start.find("ustar", tar_magic_offset) == tar_magic_offset || path.ends_with(".zip") ||
           base_name(path).find(".tar") != std::string::npos;
}

void require_readable_archive(const std::string& path, const Storage& container) {
    if (!container.is_local() || path.ends_with(".br") || path.ends_with(".sz"))
        throw Error::refused("an archive inside another, or in brotli or snappy, cannot be read", "unpack it first")
            .in(path);
}

Storage open_archive(const std::string& path, std::shared_ptr<UnpackedBytes> unpacked) {
    return Storage(std::make_shared<ArchiveFiles>(path, std::move(unpacked)));
}

} // namespace parts
