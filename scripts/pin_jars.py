"""Print the runtime jars of a Neo4j release with their SHA-256, as Maven resolves them.

python scripts/pin_jars.py 5.26.30 > cypher/pathkb_cypher/local/jars.txt
"""

import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>pathkb</groupId><artifactId>pin</artifactId><version>1</version>
<dependencies><dependency>
<groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{version}</version>
</dependency></dependencies></project>"""

with tempfile.TemporaryDirectory() as scratch:
    Path(scratch, "pom.xml").write_text(POM.format(version=sys.argv[1]))
    goal = ["dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=jars"]
    command = ["mvn", "-q", "-B", "--strict-checksums", *goal, "-Dmdep.useRepositoryLayout"]
    subprocess.run(command, cwd=scratch, check=True, stdout=sys.stderr)
    jars = Path(scratch, "jars")
    for jar in sorted(jars.rglob("*.jar")):
        print(jar.relative_to(jars).as_posix(), hashlib.sha256(jar.read_bytes()).hexdigest())
