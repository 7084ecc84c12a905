package main

import (
	"testing"

	"mrtools/internal/clitest"
	"mrtools/internal/s3test"
)

func TestEndsOfObjects(t *testing.T) {
	s3test.Run(t, func(*s3test.Server) {
		clitest.Output(t, "", "bash", "-ec", "seq 100000 | mrmap -o s3://test/a.tsv; seq 2 | mrmap -o s3://test/b.tsv")
		clitest.Expect(t, "100000\n", "", "mrtail", "-n", "1", "s3://test/a.tsv")
		clitest.Expect(t, "s3://test/a.tsv\t100000\ns3://test/b.tsv\t2\n", "", "mrtail", "-n", "1", "--with-name", "s3://test/*.tsv")
	})
}
