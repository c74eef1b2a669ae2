"""A certificate authority, through the openssl command."""

import subprocess


class Authority:
    def __init__(self, folder, name="ca"):
        self.folder = folder
        self.certificate, self.key = self._make(name, "-addext", "keyUsage=keyCertSign")

    def _make(self, name, *more):
        certificate, key = self.folder / f"{name}.pem", self.folder / f"{name}.key"
        request = ["openssl", "req", "-x509", "-nodes"]
        request += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        request += ["-subj", f"/O=Shop/CN={name}", "-out", certificate, "-keyout", key, *more]
        subprocess.run(request, check=True, capture_output=True)
        return certificate, key

    def issue(self, name, alternatives="DNS:localhost,IP:127.0.0.1"):
        """The paths of a certificate and of its key."""
        return self._make(
            name,
            *("-CA", self.certificate, "-CAkey", self.key),
            *("-addext", f"subjectAltName={alternatives}", "-addext", "basicConstraints=CA:false"),
        )

    def settings(self, name="server", **options):
        certificate, key = self.issue(name, **options)
        return {"tls.certificate": certificate, "tls.key": key}
