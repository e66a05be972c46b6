//! The greedy loop.

use super::chance::{Level, MAX_REJECTIONS, MIN_GAIN};
use super::confirm::Judge;
use super::outcome::Halt;
use super::pairs::Pairs;
use super::ranking::Ranking;
use super::singles::Singles;
use super::team::Team;
use super::{Pick, Selection, Stop};
use crate::Result;

pub(super) fn run(mut team: Team, level: Level) -> Result<Selection> {
    let (mut ranking, mut picks) = (Ranking::new(&mut team, level)?, Vec::new());
    let ended = pick(&mut team, &mut ranking, level, &mut picks);
    let stop = match ended.and_then(|stop| ranking.finish(&mut team).map(|()| stop)) {
        Ok(stop) | Err(Halt::Stopped(stop)) => stop,
        Err(Halt::Failed(error)) => return Err(error),
    };
    Ok(Selection { picks, shuffles: ranking.shuffles(), alone: ranking.alone, stop })
}

fn pick(
    team: &mut Team,
    ranking: &mut Ranking,
    level: Level,
    picks: &mut Vec<Pick>,
) -> Result<Stop, Halt> {
    let (mut judge, mut singles) = (Judge::new(level), Singles::new(ranking));
    let mut pairs = match team.settings.interactions {
        2 if team.settings.max_features >= 2 => Pairs::find(team, ranking, level)?,
        _ => Pairs::default(),
    };
    // Each kind has its own count, so that a run of poor pairs does not end the search for singles.
    let (mut single_failures, mut pair_failures) = (0, 0);
    while picks.len() < team.settings.max_features {
        let room = team.settings.max_features - picks.len();
        singles.update(team, picks)?;
        let single = match single_failures {
            MAX_REJECTIONS => Err(Stop::Rejections),
            _ => match singles.best(team, ranking)? {
                Some(score) if score >= MIN_GAIN => Ok(score),
                Some(_) if !singles.any_gains() => Err(Stop::SmallGain),
                _ => Err(Stop::NoCandidates),
            },
        };
        let before = picks.len();
        let rival = single.unwrap_or(MIN_GAIN);
        if pair_failures < MAX_REJECTIONS && pairs.best(team, picks, room, rival)?.is_some() {
            picks.extend(pairs.try_best(team, &mut judge, picks)?);
            pair_failures += 1;
        } else if let Err(stop) = single {
            let lacks_room_for_a_pair = team.settings.interactions == 2 && room < 2;
            return Ok(if lacks_room_for_a_pair { Stop::MaxFeatures } else { stop });
        } else {
            picks.extend(singles.try_best(team, &mut judge, ranking, room)?);
            single_failures += 1;
        }
        if picks.len() > before {
            (single_failures, pair_failures, team.picks) = (0, 0, picks.len());
        }
    }
    Ok(Stop::MaxFeatures)
}
