# bash completion for cronwise, made by `cronwise completion bash`.

# Sets `offer` to a source of values followed by fixed words. Fails if nothing goes there.
_cronwise_lookup() {
    case $1:$2 in
    cronwise:commands) offer='none add at list show edit undo next pause resume cancel remove run wait kill runs logs dead retry dismiss notify graph backfill backfills resource group agenda free skip move why report doctor top stats events simulate metrics import crontab apply export backup restore status check daemon service serve token worker nodes transfer completion' ;;
    cronwise:options) offer='none -h --help -V --version' ;;
    'cronwise add:options') offer='none --every --cron --at --in --after --manual --timeout --retries --notify --env --secret --cwd --description --tag --rrule --on-calendar --tz --start --until --jitter --workdays --roll --skip --move --also --avoid --duration --remind --priority --catch-up --catch-up-window --catch-up-limit --catch-up-hours --overlap --max-queued --max-running --kill-after --when --when-timeout --when-timeout-action --needs --needs-within --flow --fail-fast --resource --group --queue --retry-delay --retry-backoff --retry-max-delay --retry-jitter --no-retry-on --break-after --break-for --on-failure --on-success --on-remind --expect-every --ping --env-file --shell --stdin --user --base-env --mail-to --mail-on --nice --ionice --memory --cpu --keep-runs --keep-days --like --replace --json -h --help' ;;
    'cronwise add:--every') offer=none ;;
    'cronwise add:--cron') offer='none @yearly @annually @monthly @weekly @daily @midnight @hourly @reboot' ;;
    'cronwise add:--at') offer=none ;;
    'cronwise add:--in') offer=none ;;
    'cronwise add:--after') offer=jobs ;;
    'cronwise add:--timeout') offer=none ;;
    'cronwise add:--retries') offer=none ;;
    'cronwise add:--notify') offer=none ;;
    'cronwise add:--env') offer=none ;;
    'cronwise add:--secret') offer=none ;;
    'cronwise add:--cwd') offer=folders ;;
    'cronwise add:--description') offer=none ;;
    'cronwise add:--tag') offer=tags ;;
    'cronwise add:--rrule') offer=none ;;
    'cronwise add:--on-calendar') offer=none ;;
    'cronwise add:--tz') offer=zones ;;
    'cronwise add:--start') offer=none ;;
    'cronwise add:--until') offer=none ;;
    'cronwise add:--jitter') offer=none ;;
    'cronwise add:--workdays') offer='none weekdays' ;;
    'cronwise add:--roll') offer='none skip previous next' ;;
    'cronwise add:--skip') offer=none ;;
    'cronwise add:--move') offer=none ;;
    'cronwise add:--also') offer=none ;;
    'cronwise add:--avoid') offer=files ;;
    'cronwise add:--duration') offer=none ;;
    'cronwise add:--remind') offer=none ;;
    'cronwise add:--priority') offer='none lowest low medium high critical inherit' ;;
    'cronwise add:--catch-up') offer='none skip latest all' ;;
    'cronwise add:--catch-up-window') offer=none ;;
    'cronwise add:--catch-up-limit') offer=none ;;
    'cronwise add:--catch-up-hours') offer=none ;;
    'cronwise add:--overlap') offer='none skip queue replace allow' ;;
    'cronwise add:--max-queued') offer=none ;;
    'cronwise add:--max-running') offer=none ;;
    'cronwise add:--kill-after') offer=none ;;
    'cronwise add:--when') offer=none ;;
    'cronwise add:--when-timeout') offer=none ;;
    'cronwise add:--when-timeout-action') offer='none skip fail' ;;
    'cronwise add:--needs') offer=jobs ;;
    'cronwise add:--needs-within') offer=none ;;
    'cronwise add:--flow') offer=jobs ;;
    'cronwise add:--resource') offer=resources ;;
    'cronwise add:--group') offer=groups ;;
    'cronwise add:--queue') offer=none ;;
    'cronwise add:--retry-delay') offer=none ;;
    'cronwise add:--retry-backoff') offer=none ;;
    'cronwise add:--retry-max-delay') offer=none ;;
    'cronwise add:--retry-jitter') offer=none ;;
    'cronwise add:--no-retry-on') offer=none ;;
    'cronwise add:--break-after') offer=none ;;
    'cronwise add:--break-for') offer=none ;;
    'cronwise add:--on-failure') offer=none ;;
    'cronwise add:--on-success') offer=none ;;
    'cronwise add:--on-remind') offer=none ;;
    'cronwise add:--expect-every') offer=none ;;
    'cronwise add:--ping') offer=none ;;
    'cronwise add:--env-file') offer=files ;;
    'cronwise add:--shell') offer=programs ;;
    'cronwise add:--stdin') offer=none ;;
    'cronwise add:--user') offer=none ;;
    'cronwise add:--base-env') offer='none daemon cron' ;;
    'cronwise add:--mail-to') offer=none ;;
    'cronwise add:--mail-on') offer='none output failure' ;;
    'cronwise add:--nice') offer=none ;;
    'cronwise add:--ionice') offer='none idle best-effort' ;;
    'cronwise add:--memory') offer=none ;;
    'cronwise add:--cpu') offer=none ;;
    'cronwise add:--keep-runs') offer=none ;;
    'cronwise add:--keep-days') offer=none ;;
    'cronwise add:--like') offer=jobs ;;
    'cronwise add:0') offer=none ;;
    'cronwise add:'[0-9]*) offer=command ;;
    'cronwise at:options') offer='none --timeout --retries --notify --env --secret --cwd --description --tag --tz --start --until --jitter --workdays --roll --skip --move --also --avoid --duration --remind --priority --catch-up --catch-up-window --catch-up-limit --catch-up-hours --overlap --max-queued --max-running --kill-after --when --when-timeout --when-timeout-action --needs --needs-within --flow --fail-fast --resource --group --queue --retry-delay --retry-backoff --retry-max-delay --retry-jitter --no-retry-on --break-after --break-for --on-failure --on-success --on-remind --expect-every --ping --env-file --shell --stdin --user --base-env --mail-to --mail-on --nice --ionice --memory --cpu --keep-runs --keep-days --name --like --json -h --help' ;;
    'cronwise at:--timeout') offer=none ;;
    'cronwise at:--retries') offer=none ;;
    'cronwise at:--notify') offer=none ;;
    'cronwise at:--env') offer=none ;;
    'cronwise at:--secret') offer=none ;;
    'cronwise at:--cwd') offer=folders ;;
    'cronwise at:--description') offer=none ;;
    'cronwise at:--tag') offer=tags ;;
    'cronwise at:--tz') offer=zones ;;
    'cronwise at:--start') offer=none ;;
    'cronwise at:--until') offer=none ;;
    'cronwise at:--jitter') offer=none ;;
    'cronwise at:--workdays') offer='none weekdays' ;;
    'cronwise at:--roll') offer='none skip previous next' ;;
    'cronwise at:--skip') offer=none ;;
    'cronwise at:--move') offer=none ;;
    'cronwise at:--also') offer=none ;;
    'cronwise at:--avoid') offer=files ;;
    'cronwise at:--duration') offer=none ;;
    'cronwise at:--remind') offer=none ;;
    'cronwise at:--priority') offer='none lowest low medium high critical inherit' ;;
    'cronwise at:--catch-up') offer='none skip latest all' ;;
    'cronwise at:--catch-up-window') offer=none ;;
    'cronwise at:--catch-up-limit') offer=none ;;
    'cronwise at:--catch-up-hours') offer=none ;;
    'cronwise at:--overlap') offer='none skip queue replace allow' ;;
    'cronwise at:--max-queued') offer=none ;;
    'cronwise at:--max-running') offer=none ;;
    'cronwise at:--kill-after') offer=none ;;
    'cronwise at:--when') offer=none ;;
    'cronwise at:--when-timeout') offer=none ;;
    'cronwise at:--when-timeout-action') offer='none skip fail' ;;
    'cronwise at:--needs') offer=jobs ;;
    'cronwise at:--needs-within') offer=none ;;
    'cronwise at:--flow') offer=jobs ;;
    'cronwise at:--resource') offer=resources ;;
    'cronwise at:--group') offer=groups ;;
    'cronwise at:--queue') offer=none ;;
    'cronwise at:--retry-delay') offer=none ;;
    'cronwise at:--retry-backoff') offer=none ;;
    'cronwise at:--retry-max-delay') offer=none ;;
    'cronwise at:--retry-jitter') offer=none ;;
    'cronwise at:--no-retry-on') offer=none ;;
    'cronwise at:--break-after') offer=none ;;
    'cronwise at:--break-for') offer=none ;;
    'cronwise at:--on-failure') offer=none ;;
    'cronwise at:--on-success') offer=none ;;
    'cronwise at:--on-remind') offer=none ;;
    'cronwise at:--expect-every') offer=none ;;
    'cronwise at:--ping') offer=none ;;
    'cronwise at:--env-file') offer=files ;;
    'cronwise at:--shell') offer=programs ;;
    'cronwise at:--stdin') offer=none ;;
    'cronwise at:--user') offer=none ;;
    'cronwise at:--base-env') offer='none daemon cron' ;;
    'cronwise at:--mail-to') offer=none ;;
    'cronwise at:--mail-on') offer='none output failure' ;;
    'cronwise at:--nice') offer=none ;;
    'cronwise at:--ionice') offer='none idle best-effort' ;;
    'cronwise at:--memory') offer=none ;;
    'cronwise at:--cpu') offer=none ;;
    'cronwise at:--keep-runs') offer=none ;;
    'cronwise at:--keep-days') offer=none ;;
    'cronwise at:--name') offer=none ;;
    'cronwise at:--like') offer=jobs ;;
    'cronwise at:0') offer=none ;;
    'cronwise at:'[0-9]*) offer=command ;;
    'cronwise list:options') offer='none -a --all --failed --tag --group --json -h --help' ;;
    'cronwise list:--tag') offer=tags ;;
    'cronwise list:--group') offer=groups ;;
    'cronwise show:options') offer='none --json -h --help' ;;
    'cronwise show:0') offer=jobs ;;
    'cronwise edit:options') offer='none --every --cron --at --in --after --manual --timeout --retries --notify --env --secret --cwd --description --tag --rrule --on-calendar --tz --start --until --jitter --workdays --roll --skip --move --also --avoid --duration --remind --priority --catch-up --catch-up-window --catch-up-limit --catch-up-hours --overlap --max-queued --max-running --kill-after --when --when-timeout --when-timeout-action --needs --needs-within --flow --fail-fast --resource --group --queue --retry-delay --retry-backoff --retry-max-delay --retry-jitter --no-retry-on --break-after --break-for --on-failure --on-success --on-remind --expect-every --ping --env-file --shell --stdin --user --base-env --mail-to --mail-on --nice --ionice --memory --cpu --keep-runs --keep-days --name --unset --json -h --help' ;;
    'cronwise edit:--every') offer=none ;;
    'cronwise edit:--cron') offer='none @yearly @annually @monthly @weekly @daily @midnight @hourly @reboot' ;;
    'cronwise edit:--at') offer=none ;;
    'cronwise edit:--in') offer=none ;;
    'cronwise edit:--after') offer=jobs ;;
    'cronwise edit:--timeout') offer=none ;;
    'cronwise edit:--retries') offer=none ;;
    'cronwise edit:--notify') offer=none ;;
    'cronwise edit:--env') offer=none ;;
    'cronwise edit:--secret') offer=none ;;
    'cronwise edit:--cwd') offer=folders ;;
    'cronwise edit:--description') offer=none ;;
    'cronwise edit:--tag') offer=tags ;;
    'cronwise edit:--rrule') offer=none ;;
    'cronwise edit:--on-calendar') offer=none ;;
    'cronwise edit:--tz') offer=zones ;;
    'cronwise edit:--start') offer=none ;;
    'cronwise edit:--until') offer=none ;;
    'cronwise edit:--jitter') offer=none ;;
    'cronwise edit:--workdays') offer='none weekdays' ;;
    'cronwise edit:--roll') offer='none skip previous next' ;;
    'cronwise edit:--skip') offer=none ;;
    'cronwise edit:--move') offer=none ;;
    'cronwise edit:--also') offer=none ;;
    'cronwise edit:--avoid') offer=files ;;
    'cronwise edit:--duration') offer=none ;;
    'cronwise edit:--remind') offer=none ;;
    'cronwise edit:--priority') offer='none lowest low medium high critical inherit' ;;
    'cronwise edit:--catch-up') offer='none skip latest all' ;;
    'cronwise edit:--catch-up-window') offer=none ;;
    'cronwise edit:--catch-up-limit') offer=none ;;
    'cronwise edit:--catch-up-hours') offer=none ;;
    'cronwise edit:--overlap') offer='none skip queue replace allow' ;;
    'cronwise edit:--max-queued') offer=none ;;
    'cronwise edit:--max-running') offer=none ;;
    'cronwise edit:--kill-after') offer=none ;;
    'cronwise edit:--when') offer=none ;;
    'cronwise edit:--when-timeout') offer=none ;;
    'cronwise edit:--when-timeout-action') offer='none skip fail' ;;
    'cronwise edit:--needs') offer=jobs ;;
    'cronwise edit:--needs-within') offer=none ;;
    'cronwise edit:--flow') offer=jobs ;;
    'cronwise edit:--resource') offer=resources ;;
    'cronwise edit:--group') offer=groups ;;
    'cronwise edit:--queue') offer=none ;;
    'cronwise edit:--retry-delay') offer=none ;;
    'cronwise edit:--retry-backoff') offer=none ;;
    'cronwise edit:--retry-max-delay') offer=none ;;
    'cronwise edit:--retry-jitter') offer=none ;;
    'cronwise edit:--no-retry-on') offer=none ;;
    'cronwise edit:--break-after') offer=none ;;
    'cronwise edit:--break-for') offer=none ;;
    'cronwise edit:--on-failure') offer=none ;;
    'cronwise edit:--on-success') offer=none ;;
    'cronwise edit:--on-remind') offer=none ;;
    'cronwise edit:--expect-every') offer=none ;;
    'cronwise edit:--ping') offer=none ;;
    'cronwise edit:--env-file') offer=files ;;
    'cronwise edit:--shell') offer=programs ;;
    'cronwise edit:--stdin') offer=none ;;
    'cronwise edit:--user') offer=none ;;
    'cronwise edit:--base-env') offer='none daemon cron' ;;
    'cronwise edit:--mail-to') offer=none ;;
    'cronwise edit:--mail-on') offer='none output failure' ;;
    'cronwise edit:--nice') offer=none ;;
    'cronwise edit:--ionice') offer='none idle best-effort' ;;
    'cronwise edit:--memory') offer=none ;;
    'cronwise edit:--cpu') offer=none ;;
    'cronwise edit:--keep-runs') offer=none ;;
    'cronwise edit:--keep-days') offer=none ;;
    'cronwise edit:--name') offer=none ;;
    'cronwise edit:--unset') offer='none cron rrule on-calendar every at manual after tz start until jitter workdays roll skip move also avoid duration remind priority catch-up catch-up-window catch-up-limit catch-up-hours overlap max-queued max-running timeout kill-after when when-timeout when-timeout-action needs needs-within flow fail-fast resource group queue retries retry-delay retry-backoff retry-max-delay retry-jitter no-retry-on break-after break-for notify on-failure on-success on-remind expect-every ping cwd env env-file secret shell stdin user base-env mail-to mail-on nice ionice memory cpu keep-runs keep-days description tag' ;;
    'cronwise edit:0') offer=jobs ;;
    'cronwise edit:'[0-9]*) offer=command ;;
    'cronwise undo:options') offer='none --json -h --help' ;;
    'cronwise undo:0') offer=jobs ;;
    'cronwise next:options') offer='none --cron --rrule --on-calendar --every --at --in --tz --start --until --workdays --roll --skip --from -n --limit --json -h --help' ;;
    'cronwise next:--cron') offer='none @yearly @annually @monthly @weekly @daily @midnight @hourly @reboot' ;;
    'cronwise next:--rrule') offer=none ;;
    'cronwise next:--on-calendar') offer=none ;;
    'cronwise next:--every') offer=none ;;
    'cronwise next:--at') offer=none ;;
    'cronwise next:--in') offer=none ;;
    'cronwise next:--tz') offer=zones ;;
    'cronwise next:--start') offer=none ;;
    'cronwise next:--until') offer=none ;;
    'cronwise next:--workdays') offer='none weekdays' ;;
    'cronwise next:--roll') offer='none skip previous next' ;;
    'cronwise next:--skip') offer=none ;;
    'cronwise next:--from') offer=none ;;
    'cronwise next:-n' | 'cronwise next:--limit') offer=none ;;
    'cronwise next:'[0-9]*) offer=jobs ;;
    'cronwise pause:options') offer='none --for --until --all --tag --group --json -h --help' ;;
    'cronwise pause:--for') offer=none ;;
    'cronwise pause:--until') offer=none ;;
    'cronwise pause:--tag') offer=tags ;;
    'cronwise pause:--group') offer=groups ;;
    'cronwise pause:'[0-9]*) offer=jobs ;;
    'cronwise resume:options') offer='none --all --tag --group --json -h --help' ;;
    'cronwise resume:--tag') offer=tags ;;
    'cronwise resume:--group') offer=groups ;;
    'cronwise resume:'[0-9]*) offer=jobs ;;
    'cronwise cancel:options') offer='none --kill --all --tag --group --json -h --help' ;;
    'cronwise cancel:--tag') offer=tags ;;
    'cronwise cancel:--group') offer=groups ;;
    'cronwise cancel:'[0-9]*) offer=jobs ;;
    'cronwise remove:options') offer='none -y --yes --all --tag --group --json -h --help' ;;
    'cronwise remove:--tag') offer=tags ;;
    'cronwise remove:--group') offer=groups ;;
    'cronwise remove:'[0-9]*) offer=jobs ;;
    'cronwise run:options') offer='none --downstream --at --env -w --wait --json -h --help' ;;
    'cronwise run:--at') offer=none ;;
    'cronwise run:--env') offer=none ;;
    'cronwise run:0') offer=jobs ;;
    'cronwise wait:options') offer='none --json -h --help' ;;
    'cronwise wait:'[0-9]*) offer=jobs ;;
    'cronwise kill:options') offer='none --run --json -h --help' ;;
    'cronwise kill:--run') offer=none ;;
    'cronwise kill:0') offer=jobs ;;
    'cronwise runs:options') offer='none --status --since --until -n --limit --json -h --help' ;;
    'cronwise runs:--status') offer='none queued running succeeded failed timed_out cancelled skipped missed lost' ;;
    'cronwise runs:--since') offer=none ;;
    'cronwise runs:--until') offer=none ;;
    'cronwise runs:-n' | 'cronwise runs:--limit') offer=none ;;
    'cronwise runs:0') offer=jobs ;;
    'cronwise logs:options') offer='none --run --at --since --until -g --grep -i --ignore-case -t --timestamps -f --follow -n --tail --no-pager --json -h --help' ;;
    'cronwise logs:--run') offer=none ;;
    'cronwise logs:--at') offer=none ;;
    'cronwise logs:--since') offer=none ;;
    'cronwise logs:--until') offer=none ;;
    'cronwise logs:-g' | 'cronwise logs:--grep') offer=none ;;
    'cronwise logs:-n' | 'cronwise logs:--tail') offer=none ;;
    'cronwise logs:0') offer=jobs ;;
    'cronwise dead:options') offer='none --json -h --help' ;;
    'cronwise dead:0') offer=jobs ;;
    'cronwise retry:options') offer='none --downstream -w --wait --json -h --help' ;;
    'cronwise retry:0') offer=none ;;
    'cronwise dismiss:options') offer='none --all --job --json -h --help' ;;
    'cronwise dismiss:--job') offer=jobs ;;
    'cronwise dismiss:'[0-9]*) offer=none ;;
    'cronwise notify:commands') offer='none test' ;;
    'cronwise notify:options') offer='none -h --help' ;;
    'cronwise notify test:options') offer='none --json -h --help' ;;
    'cronwise notify test:0') offer=jobs ;;
    'cronwise graph:options') offer='none --at --run -n --limit --format --json -h --help' ;;
    'cronwise graph:--at') offer=none ;;
    'cronwise graph:--run') offer=none ;;
    'cronwise graph:-n' | 'cronwise graph:--limit') offer=none ;;
    'cronwise graph:--format') offer='none tree dot mermaid' ;;
    'cronwise graph:0') offer=jobs ;;
    'cronwise backfill:options') offer='none --from --to --downstream --parallel --only-failed --dry-run -w --wait --json -h --help' ;;
    'cronwise backfill:--from') offer=none ;;
    'cronwise backfill:--to') offer=none ;;
    'cronwise backfill:--parallel') offer=none ;;
    'cronwise backfill:'[0-9]*) offer=jobs ;;
    'cronwise backfills:options') offer='none --cancel -w --wait --json -h --help' ;;
    'cronwise backfills:--cancel') offer=none ;;
    'cronwise backfills:0') offer=jobs ;;
    'cronwise resource:commands') offer='none set list remove book unbook bookings' ;;
    'cronwise resource:options') offer='none -h --help' ;;
    'cronwise resource set:options') offer='none --capacity --rate --json -h --help' ;;
    'cronwise resource set:--capacity') offer=none ;;
    'cronwise resource set:--rate') offer=none ;;
    'cronwise resource set:0') offer=resources ;;
    'cronwise resource list:options') offer='none --json -h --help' ;;
    'cronwise resource remove:options') offer='none --json -h --help' ;;
    'cronwise resource remove:0') offer=resources ;;
    'cronwise resource book:options') offer='none --for --from --all --note --tz --json -h --help' ;;
    'cronwise resource book:--for') offer=none ;;
    'cronwise resource book:--from') offer=none ;;
    'cronwise resource book:--note') offer=none ;;
    'cronwise resource book:--tz') offer=zones ;;
    'cronwise resource book:0') offer=resources ;;
    'cronwise resource unbook:options') offer='none --json -h --help' ;;
    'cronwise resource unbook:0') offer=none ;;
    'cronwise resource bookings:options') offer='none --json -h --help' ;;
    'cronwise resource bookings:0') offer=resources ;;
    'cronwise group:commands') offer='none set list remove' ;;
    'cronwise group:options') offer='none -h --help' ;;
    'cronwise group set:options') offer='none --workers --weight --json -h --help' ;;
    'cronwise group set:--workers') offer=none ;;
    'cronwise group set:--weight') offer=none ;;
    'cronwise group set:0') offer=groups ;;
    'cronwise group list:options') offer='none --json -h --help' ;;
    'cronwise group remove:options') offer='none --json -h --help' ;;
    'cronwise group remove:0') offer=groups ;;
    'cronwise agenda:options') offer='none --from --days --week --tz --json -h --help' ;;
    'cronwise agenda:--from') offer=none ;;
    'cronwise agenda:--days') offer=none ;;
    'cronwise agenda:--tz') offer=zones ;;
    'cronwise agenda:'[0-9]*) offer=jobs ;;
    'cronwise free:options') offer='none --for --resource --from --tz --json -h --help' ;;
    'cronwise free:--for') offer=none ;;
    'cronwise free:--resource') offer=resources ;;
    'cronwise free:--from') offer=none ;;
    'cronwise free:--tz') offer=zones ;;
    'cronwise skip:options') offer='none --undo --json -h --help' ;;
    'cronwise skip:0') offer=jobs ;;
    'cronwise skip:1') offer=none ;;
    'cronwise move:options') offer='none --to --undo --json -h --help' ;;
    'cronwise move:--to') offer=none ;;
    'cronwise move:0') offer=jobs ;;
    'cronwise move:1') offer=none ;;
    'cronwise why:options') offer='none --at --json -h --help' ;;
    'cronwise why:--at') offer=none ;;
    'cronwise why:0') offer=jobs ;;
    'cronwise report:options') offer='none --since --notify --json -h --help' ;;
    'cronwise report:--since') offer=none ;;
    'cronwise doctor:options') offer='none --json -h --help' ;;
    'cronwise top:options') offer='none --json -h --help' ;;
    'cronwise stats:options') offer='none --since --until --json -h --help' ;;
    'cronwise stats:--since') offer=none ;;
    'cronwise stats:--until') offer=none ;;
    'cronwise stats:0') offer=jobs ;;
    'cronwise events:options') offer='none -f --follow --since --until -n --limit --json -h --help' ;;
    'cronwise events:--since') offer=none ;;
    'cronwise events:--until') offer=none ;;
    'cronwise events:-n' | 'cronwise events:--limit') offer=none ;;
    'cronwise events:0') offer=jobs ;;
    'cronwise simulate:options') offer='none --from --to --down --json -h --help' ;;
    'cronwise simulate:--from') offer=none ;;
    'cronwise simulate:--to') offer=none ;;
    'cronwise simulate:--down') offer=none ;;
    'cronwise simulate:'[0-9]*) offer=jobs ;;
    'cronwise metrics:options') offer='none -h --help' ;;
    'cronwise import:options') offer='none --format --command --tz --dry-run --skip-bad --source --prune --user --catch-up --overlap --json -h --help' ;;
    'cronwise import:--format') offer='none user system anacron supercronic ics timer' ;;
    'cronwise import:--command') offer=none ;;
    'cronwise import:--tz') offer=zones ;;
    'cronwise import:--source') offer=none ;;
    'cronwise import:--user') offer=none ;;
    'cronwise import:--catch-up') offer='none skip latest all' ;;
    'cronwise import:--overlap') offer='none skip queue replace allow' ;;
    'cronwise import:'[0-9]*) offer=files ;;
    'cronwise crontab:options') offer='none -u -l -e -r -i -T -h --help' ;;
    'cronwise crontab:-u') offer=none ;;
    'cronwise crontab:0') offer=files ;;
    'cronwise apply:options') offer='none --dry-run --prune --json -h --help' ;;
    'cronwise apply:'[0-9]*) offer=files ;;
    'cronwise export:options') offer='none --format --credentials -h --help' ;;
    'cronwise export:--format') offer='none toml crontab ics' ;;
    'cronwise export:'[0-9]*) offer=jobs ;;
    'cronwise backup:options') offer='none --json -h --help' ;;
    'cronwise backup:0') offer=files ;;
    'cronwise restore:options') offer='none --json -h --help' ;;
    'cronwise restore:0') offer=files ;;
    'cronwise status:options') offer='none --json -h --help' ;;
    'cronwise check:options') offer='none --max-age --scheduler --json -h --help' ;;
    'cronwise check:--max-age') offer=none ;;
    'cronwise check:'[0-9]*) offer=jobs ;;
    'cronwise daemon:options') offer='none --workers --drain --log-format --load --format --echo -h --help' ;;
    'cronwise daemon:--workers') offer=none ;;
    'cronwise daemon:--drain') offer=none ;;
    'cronwise daemon:--log-format') offer='none text json' ;;
    'cronwise daemon:--load') offer=files ;;
    'cronwise daemon:--format') offer='none user system anacron supercronic' ;;
    'cronwise service:commands') offer='none install uninstall status' ;;
    'cronwise service:options') offer='none -h --help' ;;
    'cronwise service install:options') offer='none --print --system --web --host --port --allow-host --worker --queue --json -h --help' ;;
    'cronwise service install:--host') offer=none ;;
    'cronwise service install:--port') offer=none ;;
    'cronwise service install:--allow-host') offer=none ;;
    'cronwise service install:--queue') offer=none ;;
    'cronwise service uninstall:options') offer='none --system --web --worker --json -h --help' ;;
    'cronwise service status:options') offer='none --system --web --worker --json -h --help' ;;
    'cronwise serve:options') offer='none --host --port --allow-host -h --help' ;;
    'cronwise serve:--host') offer=none ;;
    'cronwise serve:--port') offer=none ;;
    'cronwise serve:--allow-host') offer=none ;;
    'cronwise token:commands') offer='none create list revoke' ;;
    'cronwise token:options') offer='none -h --help' ;;
    'cronwise token create:options') offer='none --role --group --json -h --help' ;;
    'cronwise token create:--role') offer='none viewer operator admin' ;;
    'cronwise token create:--group') offer=groups ;;
    'cronwise token create:0') offer=none ;;
    'cronwise token list:options') offer='none --json -h --help' ;;
    'cronwise token revoke:options') offer='none --json -h --help' ;;
    'cronwise token revoke:0') offer=none ;;
    'cronwise worker:options') offer='none --queue --workers --drain --log-format -h --help' ;;
    'cronwise worker:--queue') offer=none ;;
    'cronwise worker:--workers') offer=none ;;
    'cronwise worker:--drain') offer=none ;;
    'cronwise worker:--log-format') offer='none text json' ;;
    'cronwise nodes:options') offer='none --json -h --help' ;;
    'cronwise transfer:options') offer='none --json -h --help' ;;
    'cronwise transfer:0') offer=none ;;
    'cronwise completion:options') offer='none -h --help' ;;
    'cronwise completion:0') offer='none bash zsh fish' ;;
    'cronwise ls:options') offer='none -a --all --failed --tag --group --json -h --help' ;;
    'cronwise ls:--tag') offer=tags ;;
    'cronwise ls:--group') offer=groups ;;
    'cronwise rm:options') offer='none -y --yes --all --tag --group --json -h --help' ;;
    'cronwise rm:--tag') offer=tags ;;
    'cronwise rm:--group') offer=groups ;;
    'cronwise rm:'[0-9]*) offer=jobs ;;
    'cronwise history:options') offer='none --status --since --until -n --limit --json -h --help' ;;
    'cronwise history:--status') offer='none queued running succeeded failed timed_out cancelled skipped missed lost' ;;
    'cronwise history:--since') offer=none ;;
    'cronwise history:--until') offer=none ;;
    'cronwise history:-n' | 'cronwise history:--limit') offer=none ;;
    'cronwise history:0') offer=jobs ;;
    'cronwise disable:options') offer='none --for --until --all --tag --group --json -h --help' ;;
    'cronwise disable:--for') offer=none ;;
    'cronwise disable:--until') offer=none ;;
    'cronwise disable:--tag') offer=tags ;;
    'cronwise disable:--group') offer=groups ;;
    'cronwise disable:'[0-9]*) offer=jobs ;;
    'cronwise enable:options') offer='none --all --tag --group --json -h --help' ;;
    'cronwise enable:--tag') offer=tags ;;
    'cronwise enable:--group') offer=groups ;;
    'cronwise enable:'[0-9]*) offer=jobs ;;
    *) offer=none; return 1 ;;
    esac
}

# Sets `words` to the line up to the cursor, joining again what bash split at = : and @.
_cronwise_split() {
    local line=${COMP_LINE:0:COMP_POINT} word index
    for ((index = 0; index <= COMP_CWORD; index++)); do
        if ((index == 0)) || [[ $line == [[:space:]]* ]]; then
            words+=('')
            line=${line#"${line%%[![:space:]]*}"}
        fi
        word=${COMP_WORDS[index]-}
        ((index == COMP_CWORD)) && word=$line
        words[-1]+=$word
        line=${line:${#word}}
    done
}

# Offers $3 for the value $1, of which readline replaces only the end, $2.
_cronwise_add() {
    local kept=$((${#1} - ${#2})) word
    word=${3:kept > 0 ? kept : 0}
    case $quote in
    \') word=${word//\'/\'\\\'\'} ;;
    \") word=${word//\\/\\\\} word=${word//\"/\\\"} word=${word//\$/\\\$} word=${word//\`/\\\`} ;;
    *) [[ $word == *[^[:alnum:]@/._+-]* ]] && printf -v word %q "$word" ;;
    esac
    COMPREPLY+=("$word")
}

_cronwise() {
    local words=() command=cronwise position=0 dashes='' option='' offer word
    _cronwise_split
    for word in "${words[@]:1:${#words[@]}-2}"; do
        if [[ $option ]]; then
            option=
        elif [[ ! $dashes && $word == -- ]]; then
            dashes=yes
        elif [[ ! $dashes && $word == -?* ]]; then
            _cronwise_lookup "$command" "$word" && option=$word
        elif _cronwise_lookup "$command" commands; then
            [[ $word == help ]] || command+=" $word"
        else
            position=$((position + 1))
        fi
    done

    local value=${words[-1]} quote='' tail=${2//\\/}
    if [[ ! $option && ! $dashes && $value == --*=* ]]; then
        option=${value%%=*} value=${value#*=}
    fi
    [[ $value == [\'\"]* ]] && quote=${value:0:1} value=${value:1}
    value=${value//\\/}

    if [[ $option ]]; then
        _cronwise_lookup "$command" "$option"
    elif [[ ! $dashes && $value == -* ]]; then
        _cronwise_lookup "$command" options
    elif ! _cronwise_lookup "$command" commands; then
        if _cronwise_lookup "$command" "$((position - 1))" && [[ $offer == command ]]; then
            offer=files
        elif ! _cronwise_lookup "$command" $position || [[ $offer == command && ! $value ]]; then
            [[ $dashes ]] || _cronwise_lookup "$command" options
        fi
    fi

    local source fixed program=${1/#\~\//$HOME/}
    IFS=' ' read -r source fixed <<<"$offer"
    IFS=' ' read -ra words <<<"$fixed"
    COMPREPLY=()
    for word in "${words[@]}"; do
        [[ $word == "${value,,}"* || $word == "$value"* ]] && _cronwise_add "$value" "$tail" "$word"
    done
    type -P -- "$program" >/dev/null || program=cronwise  # It was an alias.
    case $source in
    jobs | tags | resources | groups | zones)
        while IFS= read -r word; do
            _cronwise_add "$value" "$tail" "$word"
        done < <("$program" __words "$source" "$value" 2>/dev/null)
        ;;
    folders) compopt -o dirnames ;;
    files) compopt -o default ;;
    programs | command)
        compopt -o default
        [[ $value == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- "$value")
        ;;
    esac
    return 0
}

complete -F _cronwise cronwise
