# Copy to .gitlab-ci.yml. Set the CI/CD variables RAGAS_ACTION_IMAGE and OPENAI_API_KEY (masked), and allow
# the job token to push: Settings > CI/CD > Job token permissions. That also lets a merge request's job push
# whatever its author may.
.ragas:
  image: $RAGAS_ACTION_IMAGE
  variables:
    GIT_DEPTH: 0
  artifacts:
    when: always
    paths: [.ragas/out]
    reports:
      junit: .ragas/out/junit.xml
  # Install the application in before_script, or build an image that holds both.

ragas-check:
  extends: .ragas
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  cache:
    - {key: ragas-shared, paths: [.ragas/cache], unprotect: true, policy: pull}
    - {key: ragas-change-$CI_MERGE_REQUEST_IID, paths: [.ragas/cache/change], when: always}
  script:
    - mkdir -p .ragas/cache/change  # the run then writes only there
    - ragas-action run

ragas-baseline:
  extends: .ragas
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  cache:
    - {key: ragas-base, paths: [.ragas/cache], when: always}
    # Merge requests cannot read a protected branch's cache. They get this copy, which this job never reads.
    - {key: ragas-shared, paths: [.ragas/cache], unprotect: true, policy: push, when: always}
  script:
    - ragas-action baseline
