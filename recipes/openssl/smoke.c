/* Checks a known digest, then sends a message over TLS between two ends in memory. */
#include <openssl/ssl.h>
#include <stdio.h>
#include <string.h>

static X509 *self_signed(EVP_PKEY *key) {
    X509 *certificate = X509_new();
    X509_NAME *name = X509_get_subject_name(certificate);
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const unsigned char *)"smoke", -1, -1, 0);
    X509_set_issuer_name(certificate, name);
    X509_gmtime_adj(X509_getm_notBefore(certificate), -3600);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
    X509_set_pubkey(certificate, key);
    return X509_sign(certificate, key, EVP_sha256()) ? certificate : NULL;
}

int main(void) {
    unsigned char digest[32];
    if (!EVP_Digest("abc", 3, digest, NULL, EVP_sha256(), NULL)) return 1;
    if (memcmp(digest, OPENSSL_hexstr2buf("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad", NULL), 32))
        return 2;

    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate = key ? self_signed(key) : NULL;
    SSL_CTX *context = SSL_CTX_new(TLS_method());
    if (!certificate || !context || !X509_STORE_add_cert(SSL_CTX_get_cert_store(context), certificate)) return 3;
    SSL *client = SSL_new(context), *server = SSL_new(context);
    BIO *client_end, *server_end;
    if (!SSL_use_cert_and_key(server, certificate, key, NULL, 1) || !BIO_new_bio_pair(&client_end, 0, &server_end, 0))
        return 4;
    SSL_set_bio(client, client_end, client_end);
    SSL_set_bio(server, server_end, server_end);
    SSL_set_verify(client, SSL_VERIFY_PEER, NULL);
    for (int turn = 0; turn < 4; turn++) {
        SSL_connect(client);
        SSL_accept(server);
    }

    char received[16];
    if (SSL_write(client, "hello", 6) != 6 || SSL_read(server, received, sizeof received) != 6) return 5;
    printf("%s came over %s with %s\n", received, SSL_get_version(client), SSL_get_cipher_name(client));
    return strcmp(received, "hello") ? 6 : 0;
}
