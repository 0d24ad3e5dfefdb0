// tests/cli and go/hub download from loopback servers. These tests need no connection.
#include "models/hub/http_text.hpp"
#include "models/hub/hub_client.hpp"
#include "models/hub/sha.hpp"
#include "support/testing.hpp"

namespace wick::models {
namespace {

TEST(Sha, GivesTheDigestsOfTheStandardsExample) {
  const auto digest = [](Sha::Kind kind) {
    Sha sha(kind);
    sha.add("a");
    sha.add("bc");
    return sha.finish();
  };
  EXPECT_EQ(digest(Sha::Kind::Sha1), "a9993e364706816aba3e25717850c26c9cd0d89d");
  EXPECT_EQ(digest(Sha::Kind::Sha256),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

std::string followed_link(std::string_view link) {
  const std::optional<Url> url = Url{"https://hub.invalid", "/a/b?c=/d"}.follow(link);
  return url ? url->origin + ' ' + url->target : "refused";
}

TEST(Url, AnOriginIsASchemeAHostAndAPort) {
  EXPECT_EQ(followed_link("HTTPS://Hub.Invalid:443"), "https://hub.invalid /");
  EXPECT_EQ(followed_link("http://hub.invalid:443?x"), "http://hub.invalid:443 /?x");
  EXPECT_EQ(followed_link("//[::1]:8/x#y"), "https://[::1]:8 /x");
  for (const char* link : {"https://hub.invalid@other.invalid/", "https://hub.invalid\\.other/",
                           "https://hub.invalid:99999", "https://", "ftp://hub.invalid", ""}) {
    EXPECT_EQ(followed_link(link), "refused") << link;
  }
}

TEST(Url, ALinkMayBeRelative) {
  EXPECT_EQ(followed_link("/x y\r\n"), "https://hub.invalid /x%20y%0D%0A");
  EXPECT_EQ(followed_link("x?at=1:2"), "https://hub.invalid /a/x?at=1:2");
  EXPECT_EQ(followed_link("?e"), "https://hub.invalid /a/b?e");
}

TEST(HttpHeaders, TheNextPageIsFoundAmongOtherLinks) {
  const char* headers = "HTTP/2 200\r\nLINK: </a>; rel=\"prev\"\r\nlink:</b>; rel=\"next\"\r\n";
  EXPECT_EQ(next_page(header_value(headers, "link")), "/b");
  EXPECT_EQ(next_page("</a>; rel=\"prev\""), "");
}

struct SameAnswer : Transport {
  explicit SameAnswer(HttpResponse given) : answer(std::move(given)) {}
  HttpResponse get(const HttpRequest& /*request*/) override {
    ++requests;
    return answer;
  }
  std::size_t read(std::span<std::byte> buffer) override {
    std::ranges::fill(buffer, std::byte{' '});
    return buffer.size();
  }

  HttpResponse answer;
  int requests = 0;
};

std::string ask_for_commit(SameAnswer& transport) {
  return HubClient(transport, {"https://hub.invalid", "token", 1, {}}, "org/net").commit_of("main");
}

TEST(HubClient, AnEncryptedHubCannotRedirectToPlainHttp) {
  SameAnswer transport({302, "Location: http://hub.invalid/\n"});
  EXPECT_FAILS(ask_for_commit(transport), Io, "http://hub.invalid, which is not encrypted");
  EXPECT_EQ(transport.requests, 1);
}

TEST(HubClient, GivesUpOnABusyServerAndOnAnEndlessAnswer) {
  SameAnswer busy({429, ""});
  EXPECT_FAILS(ask_for_commit(busy), Io, "answers HTTP 429");
  EXPECT_EQ(busy.requests, 4);
  SameAnswer endless({200, ""});
  EXPECT_FAILS(ask_for_commit(endless), Format, "has over 33554432 bytes");
}

}  // namespace
}  // namespace wick::models
