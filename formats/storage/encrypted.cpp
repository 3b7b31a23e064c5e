#include "formats/storage/encrypted.h"

#include "formats/base/hash.h"
#include "formats/storage/file_system.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>

namespace parts {
namespace {

constexpr size_t encryption_header_size = 64;
constexpr size_t aes_block_size = 16;
using AesCounter = std::array<unsigned char, aes_block_size>;

/// | offset | version 1                                | version 2                   |
/// | 0      | "ENC", u16 version, u16 cipher           | the same                    |
/// | 7      | u64 key id, 4 bits of the key's hash     | 16 bytes of the key's hash  |
/// | then   | the first counter, 16 bytes, big-endian  | the same                    |
class EncryptionHeader {
public:
    explicit EncryptionHeader(const ReadableFile& file) {
        file.read(0, bytes_.data(), std::min<uint64_t>(file.size(), bytes_.size()));
        if (file.size() < bytes_.size() || !has_encryption_header({bytes_.data(), bytes_.size()}))
            throw Error::damaged("the file lies on an encrypted disk, but has no encryption header").in(file.path());
        if (version() < 1 || version() > 2 || cipher_number() > 2)
            throw Error::refused("the file is encrypted with an unknown header version or cipher").in(file.path());
    }

    [[nodiscard]] const EVP_CIPHER* cipher() const {
        return std::array{EVP_aes_128_ctr, EVP_aes_192_ctr, EVP_aes_256_ctr}[cipher_number()]();
    }

    [[nodiscard]] bool names(const EncryptionKey& key) const {
        constexpr Hash128 fingerprint_key = {0x4368456E63727970, 0x7465644469736B46};
        if (key.bytes.size() != 16U + 8U * cipher_number())
            return false;
        if (version() == 1)
            return load<uint64_t>(&bytes_[7]) == key.id && load<uint8_t>(&bytes_[15]) == (sip_hash64(key.bytes) & 15);
        return Hash128{load<uint64_t>(&bytes_[7]), load<uint64_t>(&bytes_[15])} ==
               keyed_sip_hash128(key.bytes, fingerprint_key);
    }

    [[nodiscard]] AesCounter counter_of_block(uint64_t block) const {
        auto counter = load<AesCounter>(&bytes_[version() == 1 ? 16 : 23]);
        for (size_t i = counter.size(); i-- > 0; block >>= 8) {
            block += counter[i];
            counter[i] = static_cast<unsigned char>(block);
        }
        return counter;
    }

private:
    [[nodiscard]] uint16_t version() const { return load<uint16_t>(&bytes_[3]); }
    [[nodiscard]] uint16_t cipher_number() const { return load<uint16_t>(&bytes_[5]); }

    std::array<char, encryption_header_size> bytes_{};
};

class DecryptedFile final : public ReadableFile {
public:
    DecryptedFile(std::shared_ptr<const ReadableFile> stored, const EncryptionKeys& keys)
        : ReadableFile(stored->path()), stored_(std::move(stored)), header_(*stored_) {
        const auto key = std::ranges::find_if(keys, [&](const EncryptionKey& known) { return header_.names(known); });
        if (key == keys.end())
            throw Error::refused(keys.empty() ? "the file is encrypted, and no key is known"
                                              : "the file is encrypted, with none of the configuration's keys",
                                 "give a configuration that holds the disk's key with --config")
                .in(path());
        key_ = key->bytes;
        // This machine's OpenSSL configuration may name modules that a static program cannot load.
        OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
    }

    [[nodiscard]] uint64_t size() const override { return decrypted_size(stored_->size()); }

    void read(uint64_t offset, char* out, size_t count) const override {
        constexpr size_t max_step = size_t{1} << 30;
        stored_->read(encryption_header_size + offset, out, count);
        const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> cipher(EVP_CIPHER_CTX_new(),
                                                                                EVP_CIPHER_CTX_free);
        const auto decrypt = [&](void* bytes, size_t size) {
            int written = 0;
            auto* in_place = static_cast<unsigned char*>(bytes);
            return EVP_DecryptUpdate(cipher.get(), in_place, &written, in_place, static_cast<int>(size)) == 1;
        };
        AesCounter skipped{};
        bool done = cipher &&
                    EVP_DecryptInit_ex(cipher.get(), header_.cipher(), nullptr,
                                       reinterpret_cast<const unsigned char*>(key_.data()),
                                       header_.counter_of_block(offset / aes_block_size).data()) == 1 &&
                    decrypt(skipped.data(), offset % aes_block_size);
        for (size_t at = 0; done && at < count; at += max_step)
            done = decrypt(out + at, std::min(count - at, max_step));
        if (!done)
            throw Error::unreadable("OpenSSL could not decrypt the file", "report this as a bug").in(path());
    }

private:
    std::shared_ptr<const ReadableFile> stored_;
    EncryptionHeader header_;
    std::string key_;
};

class DecryptedFiles final : public FileSystem {
public:
    DecryptedFiles(Storage stored, EncryptionKeys keys) : stored_(std::move(stored)), keys_(std::move(keys)) {}

    [[nodiscard]] StorageTraits traits() const override {
        StorageTraits traits = stored_.traits();
        traits.is_encrypted = true;
        return traits;
    }
    [[nodiscard]] EntryKind kind_of(const std::string& path) const override { return stored_.files().kind_of(path); }
    [[nodiscard]] std::vector<DirectoryEntry> list(const std::string& directory) const override {
        return stored_.list(directory);
    }
    [[nodiscard]] std::optional<uint64_t> file_size(const std::string& path) const override {
        const std::optional<uint64_t> size = stored_.file_size(path);
        return size ? std::optional(decrypted_size(*size)) : std::nullopt;
    }
    [[nodiscard]] std::shared_ptr<const ReadableFile> open(const std::string& path) const override {
        return decrypt_file(stored_.open(path), keys_);
    }
    void expect_reading(const std::string& path) const override { stored_.files().expect_reading(path); }

private:
    Storage stored_;
    EncryptionKeys keys_;
};

} // namespace

bool has_encryption_header(std::string_view bytes) {
    return bytes.size() >= encryption_header_size && bytes.starts_with("ENC");
}

uint64_t decrypted_size(uint64_t stored_size) {
    return stored_size - std::min<uint64_t>(stored_size, encryption_header_size);
}

std::shared_ptr<const ReadableFile> decrypt_file(std::shared_ptr<const ReadableFile> file, const EncryptionKeys& keys) {
    if (file->size() == 0)
        return file;
    return std::make_shared<const DecryptedFile>(std::move(file), keys);
}

Storage decrypt_storage(Storage stored, EncryptionKeys keys) {
    return Storage(std::make_shared<const DecryptedFiles>(std::move(stored), std::move(keys)));
}

} // namespace parts
